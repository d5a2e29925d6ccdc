//! A reply as a cassette keeps it: all of it, apart from what a replay fills in again.

use super::Api;
use super::essence::{drop_blanks, drop_reasoning, sort_keys};
use super::prompt::Prompt;
use super::reply::Reply;
use super::spacing::spacing_of;
use crate::json::{Verbatim, object};
use crate::knowledge::{APIS, has};

/// Stands for the request's own field of the same name.
const ECHO: &str = "<echo>";

#[derive(Debug, Clone)]
pub struct Native {
    pub document: Verbatim,
    /// Token counts and their like, which change with the request. A null is one that it lacked.
    pub accounts: Verbatim,
    pub spacing: Vec<String>,
    /// Each id that it had, in the order of [`Api::ids`].
    pub ids: Vec<Option<String>>,
    pub reasoning_ids: Vec<String>,
}

impl Native {
    /// Takes apart the whole document that a request got.
    pub fn of(prompt: &Prompt, mut whole: Verbatim) -> Self {
        let (codec, lists) = (prompt.api.codec(), &APIS.replies);
        let mut ids = Vec::new();
        (codec.visit_ids)(&mut whole, &mut |holder, key, _| {
            ids.push(holder.take(key).name().map(str::to_owned));
        });
        let usual = (codec.usual_fields)(prompt);
        let (mut document, mut accounts) = (object! {}, object! {});
        for (key, _) in usual.fields().iter().filter(|(key, _)| has(&lists.token_counts, key)) {
            if whole[key].is_null() {
                accounts[key] = Verbatim::Null;
            }
        }
        for (key, value) in whole.into_fields() {
            let is_filled_in = value == usual[&key]
                || has(&lists.times_and_ids, &key)
                || (has(&lists.echoed_prompts, &key) && usual.get(&key).is_some());
            if is_filled_in || value.is_null() {
                continue;
            }
            if value == prompt.fields[&key] {
                document[&key] = ECHO.into();
            } else if lists.is_an_account(&key) {
                accounts[&key] = value;
            } else {
                document[&key] = value;
            }
        }
        let reasoning_ids = drop_reasoning(&mut document);
        Self { spacing: spacing_of(&document), document, accounts, ids, reasoning_ids }
    }

    /// Returns its text and calls, if the reply that those would give back is this very one.
    pub fn as_plain(&self, prompt: &Prompt) -> Option<Reply> {
        let mut reply = prompt.api.said(&self.document).to_reply();
        reply.calls.iter_mut().for_each(|(tool, _)| *tool = prompt.shortest_name(tool));
        let [real, given] = [self.document.clone(), prompt.plain_document(&reply)].map(|mut it| {
            drop_blanks(&mut it);
            sort_keys(&mut it);
            it
        });
        (real == given && reply.calls.iter().all(|(tool, _)| !tool.is_empty())).then_some(reply)
    }
}

/// Returns whether a document only says that the reply is still being made, in the background.
pub fn is_pending(document: &Verbatim) -> bool {
    ["queued", "in_progress"].contains(&document["status"].text())
}

impl Api {
    /// Gives a document each id that it lacks, and returns all its ids. `mark` stands in each new
    /// one. The reply's own id comes last, if its API gives it one.
    pub fn ids(self, document: &mut Verbatim, mark: &str) -> Vec<String> {
        let mut ids = Vec::new();
        (self.codec().visit_ids)(document, &mut |holder, key, prefix| {
            if holder[key].is_null() {
                holder[key] = format!("{prefix}{mark}n{}", ids.len()).into();
            }
            ids.push(holder[key].text().to_owned());
        });
        ids
    }
}

impl Prompt {
    /// Returns a plain reply as a [`Native::document`] of this request's API.
    pub fn plain_document(&self, reply: &Reply) -> Verbatim {
        (self.api.codec().write_reply)(self, reply)
    }

    /// Adds to a reply's fields each of these settings that the request has.
    pub(super) fn echo(&self, settings: &[&str], fields: &mut Verbatim) {
        for key in settings.iter().filter(|key| !self.fields[key].is_null()) {
            fields[key] = self.fields[key].clone();
        }
    }

    /// Puts together again what [`Native::of`] took apart, but for the ids.
    pub fn whole_document(&self, document: Verbatim, accounts: Verbatim) -> Verbatim {
        let mut whole = (self.api.codec().usual_fields)(self);
        for (key, value) in accounts.into_fields() {
            match value {
                Verbatim::Null => drop(whole.take(&key)),
                value => whole[&key] = value,
            }
        }
        for (key, value) in document.into_fields() {
            whole[&key] = match self.fields.get(&key) {
                Some(sent) if value == ECHO => sent.clone(),
                _ => value,
            };
        }
        whole
    }
}
