//! What a run grants as a base: all that it did, apart from its housekeeping.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jiff::civil::Date;

use super::{Policy, Subject};
use crate::config::Config;
use crate::diagnostic::NamedText;
use crate::kind::Kind;
use crate::knowledge::Preset;
use crate::knowledge::commands::known_part;
use crate::run::{
    Act, Footprint, Role, Run, SignOfWork, Use, WORK, Way, mask_redactions, split_root, uses_of,
};
use crate::text::Word;

impl Policy<'_> {
    /// Housekeeping grants nothing: that Git wrote a file must not let any program write it.
    pub fn grants(self, run: &Run) -> Footprint {
        let grants_something = |act: &&Act| match act.record() {
            // Such a command may have been any.
            _ if act.kind == Kind::Command && known_part(&act.value).is_some() => false,
            Some(_) => act.is_capability() && !self.decide(Subject::of(run, act)).is_housekeeping,
            // The act looks the same whoever does it, so there is nothing to keep apart.
            None => true,
        };
        let (mut grants, mut kept) = (Footprint::default(), Vec::new());
        for acts in run.acts_by_value() {
            kept.extend(acts.iter().filter(grants_something));
            grants.capabilities.push(&acts[0].value, uses_of(kept.iter().copied()));
            let with_ways = kept.iter().filter(|act| !Way::of(act).is_plain());
            let kinds = BTreeSet::from_iter(with_ways.map(|act| act.kind));
            for act in kept.drain(..).filter(|act| kinds.contains(&act.kind)) {
                grants.add_way(act.kind, &act.value, Way::of(act), act.reach);
            }
        }
        let keys = BTreeSet::from([run.info.health.redaction_key.clone()]);
        let redacted =
            run.capabilities.values().filter(|(value, _)| mask_redactions(value).is_some());
        Footprint {
            observed: run.compared.clone(),
            offers: run.offers.clone(),
            signs_of_work: signs_of_work(run),
            redacted: redacted.map(|(value, _)| (value.to_string(), keys.clone())).collect(),
            ..grants
        }
    }

    /// Returns the part of those grants that no rule covers, which is what a lock needs, in one spelling.
    pub fn grants_beyond_rules(self, run: &Run) -> Footprint {
        let grants = self.grants(run);
        let lacks_a_rule = |subject: Subject| self.decide(subject).allowed_by.is_empty();
        let mut lines = Vec::new();
        for Use { kind, value, reach, .. } in grants.capabilities.iter() {
            // A rule that names one token says nothing of the next run's, so the lock must.
            let masked = mask_redactions(value);
            let masked = masked.as_deref().map(|masked| Subject::named(kind, masked, &run.roots));
            if Subject::all_behind(run, kind, value).chain(masked).any(lacks_a_rule) {
                let highest_port = match kind {
                    Kind::Endpoint => self.config.ports.spellings(value).last(),
                    _ => None,
                };
                lines.push((kind, highest_port.as_deref().unwrap_or(value).into(), reach));
            }
        }
        Footprint { capabilities: lines.into_iter().collect(), ..grants }
    }
}

/// Returns whether an act is housekeeping under the presets that cover no work. Reports and the
/// signs of work go by this, so no config changes them.
pub fn is_built_in_housekeeping(run: &Run, act: &Act) -> bool {
    static PRESETS: LazyLock<Config> = LazyLock::new(|| {
        let presets = Preset::all().filter(|preset| !preset.data().covers_work).map(Preset::as_str);
        let text = format!("presets = {:?}", Vec::from_iter(presets));
        Config::read(Some(NamedText { name: "presets".to_owned(), text }))
            .expect("the presets are valid")
    });
    // No preset expires, so any day will do.
    Policy::without_base(&PRESETS, Date::MIN).decide(Subject::of(run, act)).is_housekeeping
}

/// Returns `None` for a run whose housekeeping cannot be told from its work.
pub fn signs_of_work(run: &Run) -> Option<BTreeSet<SignOfWork>> {
    let mut signs = run.has_causes().then(BTreeSet::new)?;
    for act in &run.acts {
        let is_in_work_dir = || split_root(&act.value).is_some_and(|(root, _)| root == WORK);
        let sign = match act.kind {
            Kind::Tool if act.role != Role::Incidental => SignOfWork::ToolCall,
            _ if !act.reach.worked() => continue,
            Kind::Write | Kind::Delete if is_in_work_dir() => SignOfWork::WorkChange,
            Kind::Write | Kind::Delete => SignOfWork::OtherChange,
            Kind::Exec if act.record().is_some_and(|record| record.process.is_some()) => {
                SignOfWork::Program
            }
            _ => continue,
        };
        if !signs.contains(&sign) && !is_built_in_housekeeping(run, act) {
            signs.insert(sign);
        }
    }
    Some(signs)
}
