//! Gathers findings into what a reader would call one thing.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::origin::Origin;
use crate::config::waiver::Waiver;
use crate::config::{RUN_ID, escape_glob};
use crate::diagnostic::Code;
use crate::gate::{Finding, Judgement};
use crate::kind::{Kind, Manners};
use crate::run::{Cause, Reach, Run, Use};
use crate::text::plural;

/// From this many on, like findings are one group.
const GROUP: usize = 8;
/// Up to this many, a proposed rule lists each value.
const LISTED_IN_A_RULE: usize = 20;
const CAUSES_SHOWN: usize = 3;

/// Goes before the rule that would close a gap.
pub const RECORD_OR_WAIVE: &str =
    "Record the base again with what the head observes, or add to assay-diff.toml:";

pub struct Group<'a> {
    /// One or more, all of one code, kind and set of rules.
    pub findings: Vec<&'a Finding>,
    pub bond: Bond<'a>,
    /// For a new program, the new reads that only it made.
    pub effects: Vec<&'a Finding>,
}

/// What a group's findings have in common.
pub enum Bond<'a> {
    Kind,
    /// A folder, ending in `/`.
    Folder(&'a str),
    /// Each path is a removed one with the head's run id in place of this one.
    RunId(String),
}

impl<'a> Group<'a> {
    fn new(findings: Vec<&'a Finding>, bond: Bond<'a>) -> Self {
        Self { findings, bond, effects: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.findings.len() + self.effects.len()
    }

    /// Returns where its first finding came from.
    pub fn origin<'r>(&self, head: &'r Run) -> Option<Origin<'r>> {
        Origin::of_finding(self.first(), head)
    }

    /// Returns its origin with the call, and then its other causes, as `write` puts each chain.
    pub fn causes(&self, head: &Run, write: impl Fn(&Cause) -> String) -> Vec<String> {
        let Some(origin) = self.origin(head) else { return Vec::new() };
        [vec![origin.describe(&write)], self.other_causes(&origin, write)].concat()
    }

    /// Returns the first few causes besides that of its origin, and a count of the rest.
    pub fn other_causes(&self, origin: &Origin, write: impl Fn(&Cause) -> String) -> Vec<String> {
        let mut seen = BTreeSet::from([&origin.cause]);
        let causes = self.findings.iter().flat_map(|finding| finding.causes());
        let mut causes = causes.filter(|cause| seen.insert(*cause));
        let mut shown = Vec::from_iter(causes.by_ref().take(CAUSES_SHOWN - 1).map(write));
        match causes.count() {
            0 => {}
            rest => shown.push(plural(rest, "other chain")),
        }
        shown
    }

    /// Returns `with 3 new reads of its own`, if it has any.
    pub fn effects_in_brief(&self) -> Option<String> {
        let reads = plural(self.effects.len(), "new read");
        (!self.effects.is_empty()).then(|| format!("with {reads} of its own"))
    }

    pub fn first(&self) -> &'a Finding {
        self.findings[0]
    }

    /// Words of our own, and the text from a bundle that completes them, if any.
    pub fn title(&self) -> (String, Option<&'a str>) {
        let (first, count) = (self.first(), self.findings.len());
        let headline = first.headline();
        let noun = if first.kind.is_some_and(Kind::is_path) { "path" } else { "value" };
        let counted = format!("{headline}: {}", plural(count, noun));
        match &self.bond {
            Bond::RunId(_) => (counted + " in which only the run id changed", None),
            Bond::Folder(folder) => (counted + " under", Some(folder)),
            Bond::Kind if count > 1 => (counted, None),
            Bond::Kind if first.kind.is_some() => (format!("{headline}:"), Some(&first.value)),
            Bond::Kind => (headline.into_owned(), None),
        }
    }

    /// Returns the rule that would allow what no base can tell of, unless only a sweeping one could.
    pub fn waiver_for_gap(&self) -> Option<Waiver> {
        let first = self.first();
        let kind = first.kind.filter(|kind| !kind.always_has_a_manner())?;
        if first.code != Code::NotComparable || !first.rules.is_empty() {
            return None;
        }
        match self.bond {
            Bond::RunId(_) => None,
            _ if self.findings.len() <= LISTED_IN_A_RULE => Waiver::exactly(
                self.findings.iter().map(|finding| Use::new(kind, &finding.value, Reach::Done)),
            )
            .pop(),
            Bond::Folder(folder) if !is_shallow(folder) => Some(Waiver {
                kind,
                patterns: vec![escape_glob(folder) + "**"],
                manners: Manners::default(),
            }),
            _ => None,
        }
    }

    /// Returns the root that would make the paths of a run-id group equal.
    pub fn root(&self, judgement: &Judgement) -> Option<String> {
        let (head, value) = (&judgement.head, &self.first().value);
        let path = head.roots.unrooted(value).replace(&head.info.id, RUN_ID);
        let id = path.rfind(RUN_ID)?;
        let root = &path[..=id + path[id..].find('/')?];
        root.starts_with('/').then(|| root.to_owned())
    }
}

/// Returns whether it is a root or a top-level folder: too much to allow whole, and too much to
/// call one place.
fn is_shallow(folder: &str) -> bool {
    folder.trim_matches('/').matches('/').count() == 0
}

/// What stands out comes first, each alone, and of that the sensitive paths. The rest keep their
/// order, the most serious first.
pub fn group<'a>(findings: &'a [Finding], judgement: &Judgement) -> Vec<Group<'a>> {
    let (mut outstanding, mut rest): (Vec<_>, Vec<_>) =
        findings.iter().partition(|finding| finding.stands_out());
    outstanding.sort_by_cached_key(|finding| !finding.is_on_a_sensitive_path());
    let mut effects = take_effects(&mut rest);
    let mut groups: Vec<_> =
        outstanding.into_iter().map(|finding| Group::new(vec![finding], Bond::Kind)).collect();
    let likeness = |finding: &&'a Finding| {
        (finding.code, finding.kind, &finding.detail, finding.severity(), finding.only_failed())
    };
    for alike in rest.chunk_by(|a, b| a.kind.is_some() && likeness(a) == likeness(b)) {
        let mut by_rules = BTreeMap::<Vec<usize>, Vec<_>>::new();
        for &finding in alike {
            let rules = finding.rules.iter().map(|hit| hit.rule).collect();
            by_rules.entry(rules).or_default().push(finding);
        }
        for mut findings in by_rules.into_values() {
            if !alike[0].kind.is_some_and(Kind::is_path) {
                gather(&findings, Bond::Kind, &mut groups);
                continue;
            }
            let renamed = take_renamed(&mut findings, judgement);
            by_folder(&findings, &mut groups);
            groups.extend(renamed);
        }
    }
    for group in &mut groups {
        let programs = group.findings.iter().filter(|finding| finding.kind == Some(Kind::Exec));
        group.effects =
            programs.filter_map(|program| effects.remove(&*program.value)).flatten().collect();
    }
    put_starters_first(&mut groups);
    groups
}

/// Among like programs and commands, `git push` goes before the helpers that it starts.
fn put_starters_first(groups: &mut [Group]) {
    let likeness = |group: &Group| {
        let first = group.first();
        matches!(first.code, Code::New(Kind::Exec | Kind::Command))
            .then(|| (first.severity(), first.only_failed()))
    };
    for alike in groups.chunk_by_mut(|a, b| likeness(a).is_some() && likeness(a) == likeness(b)) {
        alike.sort_by_key(|group| {
            group.first().causes().iter().map(|cause| cause.programs.len()).min()
        });
    }
}

/// Takes out the reads that a new program made, and nothing else did, by program. Any other finding
/// is as serious as the program's own, and keeps its place.
fn take_effects<'a>(findings: &mut Vec<&'a Finding>) -> BTreeMap<&'a str, Vec<&'a Finding>> {
    let programs = findings.iter().filter(|finding| finding.code == Code::New(Kind::Exec));
    let mut effects: BTreeMap<_, _> =
        programs.map(|program| (&*program.value, Vec::new())).collect();
    findings.retain(|&finding| {
        let mut actors = finding.causes().iter().map(|cause| cause.programs.last());
        let is_an_effect = finding.code == Code::New(Kind::Read);
        let (true, Some(Some(actor))) = (is_an_effect, actors.next()) else { return true };
        match effects.get_mut(actor.as_str()) {
            Some(own) if actors.all(|other| other == Some(actor)) => own.push(finding),
            _ => return true,
        }
        false
    });
    effects
}

fn gather<'a>(findings: &[&'a Finding], bond: Bond<'a>, groups: &mut Vec<Group<'a>>) {
    if findings.len() < GROUP {
        groups.extend(findings.iter().map(|&finding| Group::new(vec![finding], Bond::Kind)));
    } else {
        groups.push(Group::new(findings.to_vec(), bond));
    }
}

/// Takes out the new paths that are removed ones but for the run id.
fn take_renamed<'a>(findings: &mut Vec<&'a Finding>, judgement: &Judgement) -> Option<Group<'a>> {
    let id = &judgement.head.info.id;

    let removed = || judgement.verdict.removed.iter().map(|gone| &*gone.value);
    // A lock names no run, so the earlier id is read off a removed path.
    let earlier_id = |finding: &&Finding| {
        let (before, _) = finding.value.split_once(id)?;
        let extra = finding.value.matches(id).count();
        removed().find_map(|path| {
            let length = (path.len() + extra * id.len()).checked_sub(finding.value.len())? / extra;
            let earlier = path.strip_prefix(before)?.get(..length)?;
            let is_a_base = match &judgement.bases[..] {
                [] => !earlier.is_empty() && !earlier.contains('/'),
                bases => bases.iter().any(|base| base.info.id == earlier),
            };
            (is_a_base && earlier != id && finding.value.replace(id, earlier) == path)
                .then(|| earlier.to_owned())
        })
    };
    let with_id = findings.iter().filter(|finding| finding.is_new() && finding.value.contains(id));
    let earlier = with_id.take(GROUP).find_map(earlier_id)?;
    let removed: HashSet<_> = removed().collect();
    let is_renamed = |finding: &mut &Finding| {
        finding.value.contains(id) && removed.contains(finding.value.replace(id, &earlier).as_str())
    };
    let renamed = findings.extract_if(.., is_renamed).collect();
    Some(Group::new(renamed, Bond::RunId(earlier)))
}

/// Groups sorted paths by folder, keeping apart the few that lie beside a crowd.
fn by_folder<'a>(findings: &[&'a Finding], groups: &mut Vec<Group<'a>>) {
    if findings.len() < GROUP {
        return gather(findings, Bond::Kind, groups);
    }
    let (first, last) = (&findings[0].value, &findings[findings.len() - 1].value);
    let shared = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
    let folder =
        &first[..memchr::memrchr(b'/', &first.as_bytes()[..shared]).map_or(0, |at| at + 1)];
    let subfolder =
        |finding: &'a Finding| finding.value[folder.len()..].split_once('/').map(|(name, _)| name);
    let parts = findings.chunk_by(|a, b| subfolder(a).is_some() && subfolder(a) == subfolder(b));
    let (crowds, others): (Vec<_>, Vec<_>) = parts.partition(|part| part.len() >= GROUP);
    let is_top = folder.len() <= 1;
    if !is_top && crowds.len() > if is_shallow(folder) { GROUP } else { 1 } {
        return gather(findings, Bond::Folder(folder), groups);
    }
    // The odd ones first: they are the likelier to matter.
    if !is_top {
        gather(&others.concat(), Bond::Folder(folder), groups);
    } else if others.len() < GROUP * GROUP {
        others.iter().for_each(|part| gather(part, Bond::Kind, groups));
    } else {
        gather(&others.concat(), Bond::Kind, groups);
    }
    crowds.into_iter().for_each(|crowd| by_folder(crowd, groups));
}
