//! Reads a lock, as we wrote it or as an editor or a merge left it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{APPEND, LATEST_VERSION, Lock, version_of};
use crate::diagnostic::{Code, NamedText, Problem, Problems, Snippet, Source, problem, unless};
use crate::kind::{Access, Aspect, Kind, Manner};
use crate::run::{Capabilities, Footprint, Omitted, Reach, View, Way, mask_redactions, split_root};
use crate::text::{Word, is_a_conflict_marker};

const PROBLEMS_SHOWN: usize = 20;

pub fn read(file: &NamedText) -> Result<Lock, Problems> {
    let name = &file.name;
    let lines = || {
        file.text.lines().zip(1..).map(|(text, first_line)| Source {
            name,
            text: text.trim(),
            first_line,
        })
    };
    if let Some(line) = lines().find(|line| is_a_conflict_marker(line.text)) {
        let problem = problem!(LockConflict, "{name} has an unresolved merge conflict");
        return Err(problem.at([whole(line).label("a conflict marker")]).into());
    }
    // After a lone CR, the rest of the file would pass for part of a comment.
    let mut returns = file.text.trim_end().match_indices('\r');
    if let Some(problem) =
        returns.find_map(|(at, _)| file.source().stray_character(at..at + 1, Code::BadLock))
    {
        return Err(problem.into());
    }
    let mut reader = Reader { view: view_of(file), ..Reader::default() };
    let mut problems = Vec::new();
    for line in lines().filter(|line| !line.text.is_empty() && !line.text.starts_with('#')) {
        refuse_newer(line)?;
        if reader.take(line).is_none() {
            if let Some(problem) = line.stray_character(0..line.text.len(), Code::BadLock) {
                return Err(problem.into());
            }
            problems.push(unreadable(line));
        }
        if problems.len() == PROBLEMS_SHOWN {
            return Err(problems);
        }
    }
    for (key, is_there) in
        [("version", reader.has_version), ("observed", reader.lock.landmarks.observed.is_some())]
    {
        if !is_there {
            problems.push(problem!(BadLock, "{name} has no `{key}` line"));
        }
    }
    let mut lock = reader.lock;
    lock.footprint.capabilities = Capabilities::from_iter(reader.plain);
    let mut in_other_ways = Footprint::default();
    for (kind, value, reach, way) in &reader.others {
        in_other_ways.add_way(*kind, value, way.clone(), *reach);
    }
    let others = reader.others.into_iter().map(|(kind, value, reach, _)| (kind, value, reach));
    lock.footprint.absorb_uses(Footprint { capabilities: others.collect(), ..in_other_ways });
    lock.footprint = lock.footprint.into_locked();
    if reader.view == Some(View::Full) {
        lock.footprint.observed.insert(Aspect::Trace);
    } else if is_from_keep_all(&lock.footprint) {
        lock.footprint.observed.insert(Aspect::LibraryReads);
    }
    unless(problems, lock)
}

/// Early locks do not say so, but only `record --keep-all` has reads that both recorders drop.
fn is_from_keep_all(footprint: &Footprint) -> bool {
    let is_dropped = |path| {
        [Omitted::SystemOpens, Omitted::InstalledReads]
            .iter()
            .all(|omitted| omitted.includes(path, Access::Read))
    };
    footprint.observed.contains(&Aspect::Programs)
        && footprint
            .capabilities
            .iter()
            .any(|used| used.kind == Kind::Read && is_dropped(used.value))
}

/// Returns the view that a lock's first `version` line names, however broken the rest is.
pub fn view_of(file: &NamedText) -> Option<View> {
    let version = file
        .text
        .lines()
        .find_map(|line| setting(Source::new(&file.name, line.trim()), "version"))?;
    [View::V0, View::Full].into_iter().find(|view| version.parse() == Ok(version_of(*view)))
}

fn whole(line: Source) -> Snippet {
    line.snippet(0..line.text.len())
}

/// Returns the value in a line such as `key = value`.
fn setting<'a>(line: Source<'a>, key: &str) -> Option<&'a str> {
    Some(line.text.strip_prefix(key)?.trim_start().strip_prefix('=')?.trim())
}

fn refuse_newer(line: Source) -> Result<(), Problem> {
    let version = setting(line, "version").and_then(|version| version.parse::<u64>().ok());
    let Some(newer) = version.filter(|&version| version > LATEST_VERSION) else { return Ok(()) };
    Err(problem!(
        NewerVersion,
        "{} is version {newer}, and this release reads up to {LATEST_VERSION}",
        line.name
    )
    .at([whole(line).label("newer")]))
}

fn unreadable(line: Source) -> Problem {
    let label = if line.text.contains('=') && !line.text.ends_with('"') {
        "not a setting that a lock has"
    } else {
        "expected a kind and a quoted value, as in `read \"/etc/hosts\"`"
    };
    problem!(BadLock, "line {} of {} cannot be read", line.first_line, line.name)
        .at([whole(line).label(label)])
}

#[derive(Default)]
struct Reader {
    view: Option<View>,
    lock: Lock,
    /// The lines that name no user and no manner.
    plain: Vec<(Kind, Arc<str>, Reach)>,
    others: Vec<(Kind, Arc<str>, Reach, Way)>,
    latest: Option<(Kind, Arc<str>)>,
    has_version: bool,
}

impl Reader {
    /// Returns `None` if the line cannot be read.
    fn take(&mut self, line: Source) -> Option<()> {
        if let Some(version) = setting(line, "version") {
            self.has_version = true;
            return (version.parse().ok() == self.view.map(version_of) && self.view.is_some())
                .then_some(());
        }
        if let Some(list) = setting(line, "observed") {
            self.lock.landmarks.observed = Some(line.first_line);
            self.lock.footprint.observed.extend(
                words::<Aspect>(list)?.into_iter().filter(|aspect| *aspect != Aspect::Trace),
            );
            return Some(());
        }
        if let Some(list) = setting(line, "every-run") {
            // A merge may leave two.
            let (signs, earlier) = (words(list)?, self.lock.footprint.signs_of_work.take());
            self.lock.footprint.signs_of_work =
                Some(earlier.map(|earlier| &earlier & &signs).unwrap_or(signs));
            return Some(());
        }
        if let Some(tool) = line.text.strip_prefix("offer ") {
            let (tool, mut rest) = unquote(tool)?;
            let digest = suffix(&mut rest, "digest")?;
            self.lock.footprint.offers.entry(tool).or_default().extend(digest);
            return rest.is_empty().then_some(());
        }
        self.add(
            entry(line.text)
                .filter(|entry| self.view != Some(View::V0) || !entry.kind.needs_trace())?,
            line,
        );
        Some(())
    }

    fn add(&mut self, Entry { kind, value, reach, way, key }: Entry, line: Source) {
        let lock = &mut self.lock;
        lock.landmarks.kinds.entry(kind).or_insert(line.first_line);
        if let Some((root, _)) = split_root(&value)
            && kind.is_path()
            && !lock.roots.contains_key(root)
        {
            lock.roots.insert(root.to_owned(), whole(line));
        }
        if mask_redactions(&value).is_some() {
            lock.footprint.redacted.entry(value.clone()).or_default().insert(key);
        }
        let value = Arc::<str>::from(value);
        let previous = self.latest.replace((kind, value.clone()));
        if previous > self.latest {
            lock.unsorted.get_or_insert_with(|| whole(line));
        }
        if way.is_plain() {
            self.plain.push((kind, value, reach));
        } else {
            self.others.push((kind, value, reach, way));
        }
    }
}

fn words<W: Word + Ord>(list: &str) -> Option<BTreeSet<W>> {
    let list: toml_edit::Value = list.parse().ok()?;
    list.as_array()?.iter().map(|word| W::parse(word.as_str()?)).collect()
}

struct Entry {
    kind: Kind,
    value: String,
    reach: Reach,
    way: Way,
    key: Option<String>,
}

/// Reads `KIND "VALUE" [as "MANNER"] [failed|blocked] [by "USER"] [key "ID"]`
fn entry(line: &str) -> Option<Entry> {
    let (word, rest) = line.split_once([' ', '\t'])?;
    let (value, mut rest) = unquote(rest)?;
    let (kind, manner) = match suffix(&mut rest, "as")? {
        Some(manner) => (Kind::parse(word)?, Some(Manner::parse(&manner)?)),
        None if word == APPEND => (Kind::Write, Some(Manner::Append)),
        None => (Kind::parse(word)?, None),
    };
    let mut reach = Reach::Done;
    for lesser in [Reach::Blocked, Reach::Failed] {
        if let Some(after) = rest.strip_prefix(lesser.as_str()) {
            (reach, rest) = (lesser, after.trim_start());
        }
    }
    let (user, key) = (suffix(&mut rest, "by")?, suffix(&mut rest, "key")?);
    let way = Way { user: user.unwrap_or_default(), manner };
    rest.is_empty().then_some(Entry { kind, value, reach, way, key })
}

/// Takes `WORD "TEXT"` off the start of `rest`, if it is there. `None` if it is broken.
fn suffix(rest: &mut &str, word: &str) -> Option<Option<String>> {
    let Some(after) = rest.strip_prefix(word) else { return Some(None) };
    let (text, after) = unquote(after)?;
    *rest = after;
    Some(Some(text))
}

/// Returns the string literal that `text` starts with, and what follows it.
fn unquote(text: &str) -> Option<(String, &str)> {
    let text = text.trim_start();
    let mut escaped = false;
    let length = text.strip_prefix('"')?.bytes().position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    })?;
    let (literal, rest) = text.split_at(length + 2);
    let value = if literal.contains('\\') {
        literal.parse::<toml_edit::Value>().ok()?.as_str()?.to_owned()
    } else {
        literal[1..=length].to_owned()
    };
    Some((value, rest.trim_start()))
}
