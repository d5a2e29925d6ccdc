//! Whether the model answered. An agent that gets no answer may still exit with 0.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::run::{Shortfall, ShortfallCause};

/// Every model call of a run, through either door, in the order in which they began.
#[derive(Clone, Default)]
pub struct ModelCalls(Arc<Mutex<Log>>);

#[derive(Default)]
struct Log {
    calls: Vec<LoggedCall>,
    /// Whether something answered in an API that we cannot read, which is a gap of its own.
    has_unread_answer: bool,
    /// The id under which a call was told of, by any other that its stream gave it later.
    first_ids: HashMap<String, String>,
}

struct LoggedCall {
    may_offer_tools: bool,
    answer: Answer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    None,
    Status(u16),
    /// The status was a success, and the body an error.
    Error,
    CutOff,
    Whole,
}

impl ModelCalls {
    fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().expect("noting a call does not panic")
    }

    /// Returns the new call's number.
    pub fn begin(&self, may_offer_tools: bool) -> usize {
        let calls = &mut self.log().calls;
        calls.push(LoggedCall { may_offer_tools, answer: Answer::None });
        calls.len() - 1
    }

    pub fn note_answer(&self, call: usize, answer: Answer) {
        self.log().calls[call].answer = answer;
    }

    pub fn note_aliases(&self, aliases: &[(String, String)]) {
        self.log().first_ids.extend(aliases.iter().cloned());
    }

    pub fn first_id(&self, id: &str) -> String {
        self.log().first_ids.get(id).map_or(id, String::as_str).to_owned()
    }

    pub fn is_empty(&self) -> bool {
        self.log().calls.is_empty()
    }

    pub fn note_unread_answer(&self) {
        self.log().has_unread_answer = true;
    }

    /// A request that offers no tools may be a side call, such as for a title, whose failure stops
    /// nothing.
    pub fn failure(&self) -> Option<Shortfall> {
        let Log { calls, has_unread_answer, .. } = &*self.log();
        let last = calls.iter().rfind(|call| call.may_offer_tools).or(calls.last());
        let got = match last.map(|call| call.answer) {
            Some(Answer::Whole) => return None,
            None if *has_unread_answer => return None,
            None => return Some(failed("no call to the model was seen".to_owned())),
            Some(Answer::None) => "no reply".to_owned(),
            Some(Answer::Status(status)) => format!("the status {status}"),
            Some(Answer::Error) => "an error".to_owned(),
            Some(Answer::CutOff) => "no whole reply".to_owned(),
        };
        Some(failed(format!("the last call to the model got {got}")))
    }
}

fn failed(detail: String) -> Shortfall {
    Shortfall { cause: ShortfallCause::ModelFailed, detail }
}
