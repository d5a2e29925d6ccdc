//! What a run grants as a base: all that it did, apart from its housekeeping.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jiff::civil::Date;

use super::Policy;
use crate::config::{Config, Rule};
use crate::diagnostic::NamedText;
use crate::kind::Kind;
use crate::knowledge::Preset;
use crate::knowledge::commands::known_part;
use crate::run::{
    Act, Footprint, Role, Run, SignOfWork, WORK, mask_redactions, split_root, uses_of,
};
use crate::text::Word;

impl Policy<'_> {
    /// Housekeeping is what a preset allows, or a rule with conditions. It grants nothing: that Git
    /// wrote a file must not let any program write it.
    fn is_housekeeping(self, run: &Run, act: &Act) -> bool {
        self.in_force(&self.allowing(run, act), act.kind).any(Rule::is_selective)
    }

    pub fn grants(self, run: &Run) -> Footprint {
        // With no record, an act looks the same whoever does it, so there is nothing to keep apart.
        let is_kept = |act: &&Act| act.record().is_none() || !self.is_housekeeping(run, act);
        let mut grants = Footprint::default();
        for acts in run.acts_by_value() {
            // A command that could not be read may have been any.
            let kept = acts
                .iter()
                .filter(|act| act.kind != Kind::Command || known_part(&act.value).is_none())
                .filter(is_kept);
            grants.capabilities.push(&acts[0].value, uses_of(kept.clone()));
            for (act, user) in
                kept.filter(|act| act.is_capability()).filter_map(|act| Some((act, run.user(act)?)))
            {
                grants.add_user(act.kind, &act.value, user, act.reach);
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
}

/// Whether an act is housekeeping under the built-in presets, apart from those for the project and for a live model.
/// Reports and the
/// signs of work go by this, so no config changes them.
pub fn is_built_in_housekeeping(run: &Run, act: &Act) -> bool {
    static PRESETS: LazyLock<Config> = LazyLock::new(|| {
        let presets = Preset::all().filter(|preset| !preset.data().covers_work).map(Preset::as_str);
        let text = format!("presets = {:?}", Vec::from_iter(presets));
        Config::read(Some(NamedText { name: "presets".to_owned(), text }))
            .expect("the presets are valid")
    });
    // No preset expires, so any day will do.
    Policy { config: &PRESETS, today: Date::MIN }.is_housekeeping(run, act)
}

/// `None` for a run whose housekeeping cannot be told from its work.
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
