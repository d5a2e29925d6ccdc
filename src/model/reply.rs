//! What a model said, whichever API carried it.

use crate::json::{Verbatim, object};

/// The text of a reply, and the calls that it left to the client.
#[derive(Debug, Clone, Default, PartialEq, Hash)]
pub struct Reply {
    pub text: String,
    /// Each tool with its input. A tool's namespace and a dot stand in front of its name.
    pub calls: Vec<(String, Verbatim)>,
}

/// A view of a reply's document. A request may ask for several choices, and the text is the first
/// one's.
#[derive(Default)]
pub struct Said<'a> {
    pub texts: Vec<&'a str>,
    pub calls: Vec<Call<'a>>,
}

pub struct Call<'a> {
    pub id: Option<&'a str>,
    /// Empty if nothing has named it.
    pub tool: &'a str,
    pub namespace: Option<&'a str>,
    /// An object, or text.
    pub given: &'a Verbatim,
    pub is_free_form: bool,
    /// Whether the provider runs it, so that no request will answer it.
    pub is_hosted: bool,
    /// Whether a stream could still add to the tool's name.
    pub may_be_half_named: bool,
    pub choice: u64,
}

impl<'a> Call<'a> {
    pub(super) fn new(id: &'a Verbatim, tool: &'a str, given: &'a Verbatim) -> Self {
        Self {
            id: id.name(),
            tool,
            namespace: None,
            given,
            is_free_form: false,
            is_hosted: false,
            may_be_half_named: false,
            choice: 0,
        }
    }

    pub(super) fn hosted(self) -> Self {
        Self { is_hosted: true, ..self }
    }

    /// Returns its input. Arguments that are no JSON object stay text, to be given again as they were.
    pub fn input(&self) -> Verbatim {
        match self.given {
            given if self.is_free_form => given.text().into(),
            Verbatim::String(text) if !text.trim().is_empty() => {
                Verbatim::parse(text).filter(Verbatim::is_object).unwrap_or(self.given.clone())
            }
            Verbatim::Object(_) => self.given.clone(),
            _ => object! {},
        }
    }
}

impl<'a> Said<'a> {
    /// Adds the texts of a message's content: a string, or a list of parts.
    pub(super) fn add_texts(&mut self, content: &'a Verbatim) {
        let parts = content.items().iter().filter(|part| part["thought"] != true);
        let texts = parts.map(|part| [part, &part["text"], &part["refusal"]]);
        self.texts.extend(texts.filter_map(|places| places.into_iter().find_map(Verbatim::as_str)));
    }

    /// Notes that the reply itself has the result of the call with this id.
    pub(super) fn note_hosted(&mut self, id: Option<&str>) {
        for call in self.calls.iter_mut().filter(|call| call.id == id) {
            call.is_hosted = true;
        }
    }

    /// Returns the calls of the first choice that the client must answer.
    pub fn own_calls(&self) -> impl Iterator<Item = &Call<'a>> {
        self.calls.iter().filter(|call| call.choice == 0 && !call.is_hosted)
    }

    pub fn to_reply(&self) -> Reply {
        let calls = self.own_calls().map(|call| match call.namespace {
            Some(namespace) => (format!("{namespace}.{}", call.tool), call.input()),
            None => (call.tool.to_owned(), call.input()),
        });
        Reply { text: self.texts.concat(), calls: calls.collect() }
    }
}
