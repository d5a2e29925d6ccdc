//! Typed reads from a JSON document. A wrong field is noted with its span, and reading goes on.

use std::cell::{Cell, RefCell};

use super::locate::locate;
use super::{Json, Step};
use crate::diagnostic::{Located, Problem, Problems, Snippet, Source, problem};
use crate::text::{Word, did_you_mean};

/// How many problems of one document are spelled out; the rest are counted.
const SHOWN: usize = 1000;
/// Placing a problem takes a pass over the text. A large document shows fewer, within this many bytes.
const BYTES_TO_SEARCH: usize = 200 << 20;

pub struct ParsedJson<'a> {
    pub source: Source<'a>,
    tree: Json<'a>,
    problems: RefCell<Problems>,
    unshown: Cell<usize>,
}

/// A value in a [`ParsedJson`]. Each accessor returns `None` after noting why it could not answer.
#[derive(Clone, Copy)]
pub struct Node<'d> {
    document: &'d ParsedJson<'d>,
    pub json: &'d Json<'d>,
}

impl<'a> ParsedJson<'a> {
    pub fn parse(source: Source<'a>) -> Result<Self, Problem> {
        let tree = Json::parse(source)?;
        Ok(Self { source, tree, problems: RefCell::default(), unshown: Cell::new(0) })
    }

    pub fn root(&self) -> Node<'_> {
        Node { document: self, json: &self.tree }
    }

    /// Returns whether further problems are only counted.
    pub fn is_full(&self) -> bool {
        self.problems.borrow().len()
            >= (BYTES_TO_SEARCH / (self.source.text.len() + 1)).clamp(5, SHOWN)
    }

    /// Notes a problem, unless one with the same message is noted already.
    pub fn report(&self, problem: impl FnOnce() -> Problem) {
        if self.is_full() {
            return self.unshown.set(self.unshown.get() + 1);
        }
        let problem = problem();
        if !self.problems.borrow().contains(&problem) {
            self.problems.borrow_mut().push(problem);
        }
    }

    pub fn into_problems(self) -> Problems {
        let mut problems = self.problems.into_inner();
        if self.unshown.get() > 0 {
            problems.push(Problem::more(self.source.name, self.unshown.get()));
        }
        problems
    }
}

impl<'d> Node<'d> {
    /// Returns the member `key`, whatever its value, without noting anything.
    #[inline]
    pub fn get(self, key: &str) -> Option<Self> {
        let Json::Object(members) = self.json else { return None };
        members.iter().find(|(name, _)| name == key).map(|(_, json)| Self { json, ..self })
    }

    /// Returns the member `key`, unless it is absent or null.
    #[inline]
    pub fn optional(self, key: &str) -> Option<Self> {
        self.get(key).filter(|node| !matches!(node.json, Json::Null))
    }

    #[inline]
    pub fn required(self, key: &str) -> Option<Self> {
        self.object()?.get(key).or_else(|| self.missing(key))
    }

    /// Returns the string at `key`, unless it is absent or null.
    pub fn text(self, key: &str) -> Option<&'d str> {
        self.optional(key)?.string()
    }

    pub fn object(self) -> Option<Self> {
        matches!(self.json, Json::Object(_))
            .then_some(self)
            .or_else(|| self.wrong_type("an object"))
    }

    pub fn members(self) -> Option<impl Iterator<Item = (&'d str, Self)>> {
        let Json::Object(members) = self.json else { return self.wrong_type("an object") };
        Some(members.iter().map(move |(key, json)| (key.as_ref(), Self { json, ..self })))
    }

    pub fn items(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        self.as_items().or_else(|| self.wrong_type("a list"))
    }

    /// Returns the items, if this is a list, without noting anything.
    pub fn as_items(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        let Json::Array(items) = self.json else { return None };
        Some(items.iter().map(move |json| Self { json, ..self }))
    }

    #[inline]
    pub fn string(self) -> Option<&'d str> {
        self.as_str().or_else(|| self.wrong_type("a string"))
    }

    /// Returns the text, if this is a string, without noting anything.
    #[inline]
    pub fn as_str(self) -> Option<&'d str> {
        match self.json {
            Json::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn boolean(self) -> Option<bool> {
        match self.json {
            Json::Bool(value) => Some(*value),
            _ => self.wrong_type("true or false"),
        }
    }

    pub fn count(self) -> Option<u64> {
        self.as_count().or_else(|| self.wrong_type("a whole number, 0 or more"))
    }

    /// Returns a whole number from 0, without noting anything. Some serializers write `0.0` for
    /// one.
    pub fn as_count(self) -> Option<u64> {
        let Json::Number(number) = self.json else { return None };
        let whole = |float: &f64| float.fract() == 0.0 && (0.0..9e15).contains(float);
        number.as_u64().or_else(|| number.as_f64().filter(whole).map(|float| float as u64))
    }

    #[inline]
    pub fn word<W: Word>(self) -> Option<W> {
        let text = self.string()?;
        W::parse(text).or_else(|| {
            self.report(|name, file| {
                problem!(UnknownValue, "{name} in {file} cannot be `{text}`")
                    .help(format!("It is one of: {}.", W::listed()))
                    .help_lines(did_you_mean(text, W::spellings()))
            });
            None
        })
    }

    /// Returns what `read` makes of this value, with its place kept for later messages.
    pub fn located<T>(self, read: impl FnOnce(Self) -> Option<T>) -> Option<Located<T>> {
        Some(Located { value: read(self)?, at: self.snippet() })
    }

    /// Returns the value one step further in, without noting anything.
    pub fn step(self, step: &str) -> Option<Self> {
        self.get(step).or_else(|| self.as_items()?.nth(step.parse().ok()?))
    }

    /// Returns the line at which this value's document or record starts.
    pub fn line(self) -> u32 {
        self.document.source.line()
    }

    pub fn snippet(self) -> Snippet {
        let source = self.document.source;
        source.snippet(locate(source.text, &self.path()).unwrap_or(0..0))
    }

    /// Notes a problem at this value. `problem` gets the value's name and the file's.
    #[cold]
    pub fn report(self, problem: impl FnOnce(&str, &str) -> Problem) {
        self.report_labelled("here", problem);
    }

    #[cold]
    pub fn report_labelled(self, label: &str, problem: impl FnOnce(&str, &str) -> Problem) {
        let file = self.document.source.name;
        self.document.report(|| {
            let mut problem = problem(&self.name(), file);
            problem.snippets.insert(0, self.snippet().label(label));
            problem
        });
    }

    #[cold]
    pub fn missing<T>(self, key: &str) -> Option<T> {
        self.report_labelled(&format!("no `{key}` in this object"), |_, file| {
            problem!(MissingField, "{file} lacks the field `{key}`")
        });
        None
    }

    #[cold]
    pub fn wrong_type<T>(self, expected: &str) -> Option<T> {
        self.report_labelled(&format!("this is {}", self.json.describe()), |name, file| {
            problem!(WrongType, "{name} in {file} must be {expected}")
        });
        None
    }

    /// Returns the value's path as people write it: `` `bindings[0].tool_call_id` ``.
    fn name(self) -> String {
        let path = self.path().into_iter().map(|step| match step {
            Step::Key(key) => format!(".{key}"),
            Step::Index(index) => format!("[{index}]"),
        });
        match path.collect::<String>().trim_start_matches('.') {
            "" => "the top-level value".to_owned(),
            path => format!("`{path}`"),
        }
    }

    /// Returns the path, found by address, so that nodes need not carry their path while all is
    /// well.
    fn path(self) -> Vec<Step<'d>> {
        fn search<'d>(from: &'d Json<'d>, target: &Json) -> Option<Vec<Step<'d>>> {
            let within = |step, json| {
                let mut path = search(json, target)?;
                path.insert(0, step);
                Some(path)
            };
            match from {
                _ if std::ptr::addr_eq(from, target) => Some(Vec::new()),
                Json::Array(items) => {
                    items.iter().enumerate().find_map(|(n, json)| within(Step::Index(n), json))
                }
                Json::Object(members) => {
                    members.iter().find_map(|(key, json)| within(Step::Key(key[..].into()), json))
                }
                _ => None,
            }
        }
        search(&self.document.tree, self.json).unwrap_or_default()
    }
}
