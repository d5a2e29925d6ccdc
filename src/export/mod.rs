//! Turns a lock and its config into the policy of a sandbox that someone else built.

mod files;
mod hosts;
mod places;
mod sandbox_runtime;
mod secrets;

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

pub use self::files::COMMONDIR_LINK;
pub use self::places::{Places, SandboxPath, Shape};
use crate::config::{Config, Effect, Hit, Pattern, Rule};
use crate::diagnostic::{Problem, problem};
use crate::git::Checkout;
use crate::kind::{Kind, RuleKey};
use crate::knowledge::Preset;
use crate::policy::{Policy, Standing, Subject};
use crate::run::{Footprint, Use, View};
use crate::text::{Word, apply, plural, word};

#[apply(word)]
pub enum Format {
    SandboxRuntime,
    Hosts,
}

impl Format {
    fn holds(self, key: RuleKey) -> bool {
        use RuleKey::{Endpoints, Files, Listens, Sockets};
        match self {
            Self::SandboxRuntime => matches!(key, Files | Endpoints | Sockets | Listens),
            Self::Hosts => key == Endpoints,
        }
    }
}

/// What a team has agreed that its agent may do.
#[derive(Clone, Copy)]
pub struct Agreed<'a> {
    pub lock: &'a Footprint,
    pub lock_name: &'a str,
    pub config: &'a Config,
    pub today: Date,
    pub places: &'a Places,
    /// The working copy that holds the work dir, if one does, and then its submodules.
    pub checkouts: &'a [Checkout],
    /// The files that every checkout has, by their rooted paths.
    pub tracked: &'a [String],
    /// The config, its cassettes and the lock, by their rooted paths.
    pub gate_files: &'a [String],
}

pub struct Export {
    pub text: String,
    pub remarks: Remarks,
}

/// Where the export differs from what was agreed. The text is raw.
#[derive(Default)]
pub struct Remarks {
    pub widened: BTreeSet<String>,
    /// What the lock or a rule allows, and the sandbox will refuse.
    pub refused: BTreeSet<String>,
    pub not_enforced: BTreeSet<String>,
    /// What the sandbox can bind only if it is there when it starts.
    pub must_exist: BTreeMap<SandboxPath, Shape>,
    /// Git's folders that need a `commondir` which names themselves, and a [`COMMONDIR_LINK`] to it.
    pub need_commondir: BTreeSet<SandboxPath>,
    /// Git's patterns for where the sandbox puts something that `git add -A` would fail on.
    pub stand_ins: Vec<String>,
    pub premises: BTreeSet<Premise>,
    /// What the sandbox must do and cannot, each as a verb's phrase and why.
    pub unmet: BTreeSet<String>,
    /// The patterns of `never` rules that it cannot enforce, and why.
    pub unheld: BTreeMap<Hit, String>,
}

/// What is so where the export is made, and must be so wherever it is used.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Premise {
    Linux,
    /// This start leads to a folder whose path `srt` does not read as a pattern.
    PlainPath(SandboxPath),
    /// This start leads to that folder.
    SameFolder(SandboxPath, SandboxPath),
    /// Git keeps the index and `HEAD` of the working copy at `top` in `folder`.
    GitFolder {
        top: SandboxPath,
        folder: SandboxPath,
    },
    Exists(SandboxPath),
}

impl Remarks {
    fn refuse(&mut self, kind: Kind, value: &str, why: &str) {
        self.refused.insert(format!("{kind} {value}: {why}"));
    }
}

pub fn export(format: Format, agreed: Agreed) -> Result<Export, Problem> {
    if agreed.lock.view() == View::V0 {
        return Err(problem!(
            NoHostNames,
            "{} is version 1, which has addresses and no names",
            agreed.lock_name
        ));
    }
    let mut remarks = Remarks::default();
    let allowed = hosts::allowed(format, agreed, &mut remarks)?;
    let text = match format {
        Format::SandboxRuntime => sandbox_runtime::settings(agreed, &allowed, &mut remarks),
        Format::Hosts => hosts::list(agreed, &allowed, &mut remarks),
    };
    note_other_kinds(format, agreed, &mut remarks);
    Ok(Export { text, remarks })
}

fn note_other_kinds(format: Format, agreed: Agreed, remarks: &mut Remarks) {
    let others = Kind::by_key().filter(|kind| !format.holds(kind.key()));
    let counts = others.map(|kind| (agreed.done(kind).count(), kind.row().noun));
    let counts = Vec::from_iter(
        counts.filter(|(count, _)| *count > 0).map(|(count, noun)| plural(count, noun)),
    );
    if !counts.is_empty() {
        remarks.not_enforced.insert(format!("the lock's {}", counts.join(", ")));
    }
    for key in RuleKey::all().filter(|key| !format.holds(*key)) {
        for (hit, ..) in agreed.patterns(Effect::Never, key) {
            remarks.unheld.insert(hit, format!("it has no place for `{key}`"));
        }
    }
    let expired = agreed
        .config
        .rules
        .iter()
        .filter(|rule| rule.effect == Effect::Allow && rule.is_expired(agreed.today));
    remarks.refused.extend(
        expired.map(|rule| format!("what the rule at line {} allowed: it has expired", rule.line)),
    );
    let broken = agreed
        .lock
        .capabilities
        .iter()
        .filter(|used| format.holds(used.kind.key()) && agreed.forbids(*used));
    broken.for_each(|used| remarks.refuse(used.kind, used.value, "a `never` forbids it"));
}

impl<'a> Agreed<'a> {
    /// Returns the lock's uses of one kind that worked, and that no `never` forbids.
    fn done(self, kind: Kind) -> impl Iterator<Item = Use<'a>> {
        let uses = self.lock.capabilities.iter();
        uses.filter(move |used| used.kind == kind && !used.failed() && !self.forbids(*used))
    }

    fn presets(self) -> BTreeSet<Preset> {
        self.config.rules.iter().filter_map(|rule| rule.preset).collect()
    }

    /// The C library does without the sockets that the presets allow.
    fn needs_sockets(self) -> bool {
        let mut rules = self.patterns(Effect::Allow, RuleKey::Sockets);
        self.done(Kind::Socket).next().is_some() || rules.any(|(_, rule, _)| rule.preset.is_none())
    }

    fn standing(self, kind: Kind, value: &str) -> Standing {
        let subject = Subject::named(kind, value, self.places.roots());
        Policy::without_base(self.config, self.today).decide(subject).standing
    }

    fn forbids(self, Use { kind, value, .. }: Use) -> bool {
        self.standing(kind, value) == Standing::Forbidden
    }

    /// Returns the patterns under one key, of the rules that are in force.
    fn patterns(
        self,
        effect: Effect,
        key: RuleKey,
    ) -> impl Iterator<Item = (Hit, &'a Rule, &'a Pattern)> {
        let all = self
            .config
            .patterns(effect)
            .map(|(hit, pattern)| (hit, &self.config.rules[hit.rule], pattern));
        all.filter(move |(_, rule, pattern)| {
            pattern.key == key && (effect == Effect::Never || !rule.is_expired(self.today))
        })
    }
}
