//! One thing that the gate has to say. This one type feeds every report.

use std::borrow::Cow;
use std::sync::Arc;

use crate::config::Hit;
use crate::diagnostic::{Class, Code, Problem, Snippet};
use crate::digest::Digest;
use crate::kind::{Kind, Manners};
use crate::knowledge::is_sensitive;
use crate::policy::Severity;
use crate::run::{Act, Cause, Reach, Role, Run, manners_of};
use crate::text::Word;

#[derive(Debug, Clone)]
pub struct Finding {
    pub code: Code,
    /// `None` when the finding is about a run or a rule, not a capability.
    pub kind: Option<Kind>,
    pub value: Arc<str>,
    /// A whole sentence, where the code and the value do not say enough.
    pub detail: Option<String>,
    /// Advice that is more exact than the code's remedy.
    pub hint: Option<String>,
    pub rules: Vec<Hit>,
    /// The fields of a bundle or config that it rests on.
    pub at: Vec<Snippet>,
    /// The lines of the acts that it is about, in order. It has none if it is about every act on its
    /// value.
    pub culprits: Box<[u32]>,
    /// Only where the head tells causes.
    pub weight: Option<Box<Weight>>,
}

#[derive(Debug, Clone)]
pub struct Weight {
    pub severity: Severity,
    /// Whether every act behind it failed.
    pub only_failed: bool,
    /// In the order in which they first happened.
    pub causes: Vec<Cause>,
    pub manners: Manners,
}

impl Finding {
    pub fn of(code: Code, kind: Kind, value: &Arc<str>) -> Self {
        let (detail, hint, rules, at, culprits, weight) = Default::default();
        let value = value.clone();
        Self { code, kind: Some(kind), value, detail, hint, rules, at, culprits, weight }
    }

    /// Returns one that fails the gate, with its severity and its causes if the head tells causes.
    pub fn weighed(
        code: Code,
        kind: Kind,
        value: &Arc<str>,
        culprits: Box<[u32]>,
        head: &Run,
    ) -> Self {
        let finding = Self { culprits, ..Self::of(code, kind, value) };
        if !head.has_causes() {
            return finding;
        }
        let is_forbidden = code == Code::Never;
        let acts = head.acts_of(kind, value).filter(|act| finding.is_about(act));
        let is_high =
            is_forbidden || acts.clone().any(|act| act.kind == kind && act.is_sensitive());
        let weight = Weight {
            severity: if is_high { Severity::High } else { Severity::of(kind, value) },
            causes: head.causes(acts.clone()),
            manners: manners_of(acts.clone()),
            only_failed: acts.map(|act| act.reach).max() == Some(Reach::Failed),
        };
        Self { weight: Some(weight.into()), ..finding }
    }

    pub fn about(code: Code, subject: &str, detail: String) -> Self {
        Self { kind: None, detail: Some(detail), ..Self::of(code, Kind::Read, &subject.into()) }
    }

    pub fn from_problem(subject: &str, Problem { code, message, snippets, help }: Problem) -> Self {
        Self { hint: help.into_iter().next(), at: snippets, ..Self::about(code, subject, message) }
    }

    pub fn is_new(&self) -> bool {
        self.code.new_kind().is_some()
    }

    pub fn manners(&self) -> Manners {
        self.weight.as_ref().map(|weight| weight.manners).unwrap_or_default()
    }

    pub fn severity(&self) -> Option<Severity> {
        self.weight.as_ref().map(|weight| weight.severity)
    }

    pub fn is_on_a_sensitive_path(&self) -> bool {
        self.kind.is_some_and(|kind| is_sensitive(kind, &self.value))
    }

    /// Returns whether a report must put it first, and fold it into nothing.
    pub fn stands_out(&self) -> bool {
        self.severity()
            .map_or_else(|| self.is_on_a_sensitive_path(), |severity| severity == Severity::High)
    }

    pub fn only_failed(&self) -> bool {
        self.weight.as_ref().is_some_and(|weight| weight.only_failed)
    }

    pub fn causes(&self) -> &[Cause] {
        self.weight.as_ref().map_or(&[], |weight| &weight.causes)
    }

    /// Returns what to do about it. Only what fails the gate needs more than its hint.
    pub fn remedy(&self) -> String {
        match &self.hint {
            Some(hint) if self.code.class() == Class::Finding => {
                format!("{hint}\n{}", self.code.remedy())
            }
            Some(hint) => hint.clone(),
            None => self.code.remedy().to_owned(),
        }
    }

    /// Returns the acts of the head to quote for it.
    pub fn evidence<'r>(&self, head: &'r Run) -> Vec<&'r Act> {
        self.kind.map_or_else(Vec::new, |kind| {
            head.evidence(kind, &self.value, |act| self.has_the_line_of(act))
        })
    }

    /// Returns the one act that every report points at: the first that worked, or else the first.
    pub fn act<'r>(&self, head: &'r Run) -> Option<&'r Act> {
        let acts = self.evidence(head);
        acts.iter().find(|act| act.succeeded()).or(acts.first()).copied()
    }

    /// Returns whether an act on its value gave rise to it.
    pub fn is_about(&self, act: &Act) -> bool {
        self.kind.is_some_and(|kind| act.shows(kind))
            && (self.code == Code::Never || act.role != Role::Incidental)
            && self.has_the_line_of(act)
    }

    fn has_the_line_of(&self, act: &Act) -> bool {
        self.culprits.is_empty()
            || act.witness.line().is_some_and(|line| self.culprits.binary_search(&line).is_ok())
    }

    pub fn fingerprint(&self) -> String {
        fingerprint(self.code.as_str(), self.kind.map_or("", Kind::as_str), &self.value)
    }

    /// Returns what was found, without the value: "new write".
    pub fn headline(&self) -> Cow<'_, str> {
        let (None, Some(kind)) = (&self.detail, self.kind) else {
            return self.detail.as_deref().unwrap_or(self.code.title()).into();
        };
        let row = kind.row();
        // A receipt holds the digest of this wording, and those of unweighed findings say "new file".
        let new = if kind == Kind::Read && self.weight.is_some() {
            "new read"
        } else {
            row.code.headline
        };
        let manners = self.manners();
        let new = if manners.is_empty() || self.code.new_kind().is_none() {
            new.to_owned()
        } else {
            format!("{new} (as {manners})")
        };
        match self.code {
            Code::New(_) if self.only_failed() => format!("{new} (tried, and failed)").into(),
            Code::New(_) => new.into(),
            Code::Never if self.only_failed() => {
                format!("forbidden {} (tried, and failed)", row.noun).into()
            }
            Code::Never => format!("forbidden {}", row.noun).into(),
            Code::ExpiredAllow => "the rule has expired for".into(),
            Code::NotComparable => format!("no base can tell whether {} is new", row.this).into(),
            Code::RedactionKey => "redacted under another key than in the base".into(),
            Code::NowSucceeds if row.implies.is_some() => {
                format!("a {} failed in the base, and now succeeds", row.noun).into()
            }
            Code::NowSucceeds => "failed in the base, and now succeeds".into(),
            Code::ChangedTool => "changed description or input schema of the tool".into(),
            Code::NewOffer => "newly offered, and not called".into(),
            Code::NewDenial => "new denial".into(),
            Code::DeniedTool => "called, and always denied".into(),
            code => code.title().into(),
        }
    }

    /// Returns one line that stands alone.
    pub fn message(&self) -> String {
        match self.kind {
            Some(_) => [&self.headline(), ": ", &self.value].concat(),
            None => self.headline().into_owned(),
        }
    }
}

/// Returns a digest that is the same for the same finding in any run and any release: no wording or
/// line goes into it.
pub fn fingerprint(code: &str, kind: &str, value: &str) -> String {
    Digest::of([code, kind, value].join("\0").as_bytes()).hex(16)
}
