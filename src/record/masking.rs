//! Learns the secrets of a run, and keeps them out of its bundle.

use std::borrow::Cow;

use serde_json::Value;

use super::event::{Event, Location, Observer};
use crate::logging;
use crate::secret::{Mask, Secrets};

/// A program may be given a secret that the command was not, as when a launcher reads `.env`.
impl Observer for Secrets {
    fn wants_read(&self, _: &Location) -> bool {
        false
    }

    fn observe(&mut self, _: u32, event: &Event) {
        let Event::Exec(exec) = event else { return };
        exec.variables().for_each(|(name, value)| self.learn_variable(name, value));
        self.learn_command(&exec.arguments);
        logging::hide(self);
    }
}

/// Returns one line of a bundle's file, with no secret in it.
pub fn masked_line<'l>(line: &'l str, mask: &Mask) -> Cow<'l, str> {
    // An escape can hide a secret from a search of the line itself.
    if !line.contains('\\') && matches!(mask.apply(line), Cow::Borrowed(_)) {
        return line.into();
    }
    let mut record = serde_json::from_str(line).expect("we wrote it as JSON");
    mask_strings(&mut record, mask);
    format!("{record}\n").into()
}

fn mask_strings(value: &mut Value, mask: &Mask) {
    match value {
        Value::String(text) => *text = mask.apply(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_strings(item, mask)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask_strings(field, mask)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
