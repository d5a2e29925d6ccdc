//! What a model's reply depends on, apart from its tools' results. If that changes, a cassette is stale.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::roots::TextRoots;
use crate::digest::Digest;
use crate::knowledge::Prompts;
use crate::model::{Message, Prompt};
use crate::run::BuiltInRoot;
use crate::secret::Mask;

const WEEKDAY: &str = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +)?";
const MONTH: &str = r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?";
const DAY: &str = r"[0-9]{1,2}(?:st|nd|rd|th)?";
const TIME: &str = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?(?: ?[AaPp][Mm])?(?:Z| ?[+-][0-9]{2}:?[0-9]{2}| (?:UTC|GMT|[A-Z]{1,2}[SDE]T))?";

/// Dates, times and the ids that have a form of their own.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}".to_owned(),
        format!(
            "{WEEKDAY}[0-9]{{4}}[-/][0-9]{{2}}[-/][0-9]{{2}}(?:T{TIME})?(?: \\((?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*\\))?"
        ),
        format!("{WEEKDAY}[0-9]{{1,2}}[/.][0-9]{{1,2}}[/.]20[0-9]{{2}}"),
        format!("{WEEKDAY}{MONTH} +{DAY},?(?: {TIME})? 20[0-9]{{2}}"),
        format!("{WEEKDAY}(?:{DAY} )?{MONTH},? 20[0-9]{{2}}"),
        TIME.to_owned(),
        // Seconds or milliseconds since 1970.
        r"1[6-9][0-9]{8}(?:[0-9]{3}|\.[0-9]+)?".to_owned(),
    ];
    Regex::new(&format!(r"(?-u:\b)(?:{})(?-u:\b)", forms.join("|"))).expect("it is valid")
});
static LONG_WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("<dir>/tmp[.\\w]{6,}|[0-9A-Za-z]{8,}").expect("it is valid"));
static AGENTS_OWN: LazyLock<Regex> = LazyLock::new(|| any_of(|prompts| &prompts.surroundings));
static LATE_RESULT: LazyLock<Regex> = LazyLock::new(|| any_of(|prompts| &prompts.late_results));

/// Each pattern gets a group of its own, or its flags would hold for those after it.
fn any_of(list: fn(&Prompts) -> &Vec<String>) -> Regex {
    let patterns = Vec::from_iter(Prompts::all(list));
    Regex::new(&format!("(?:{})", patterns.join(")|(?:"))).expect("a test compiles each pattern")
}

/// A part of a request, without what varies.
#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    /// What messages call it.
    pub name: String,
    pub text: Arc<str>,
}

/// What a conversation has been asked under so far.
#[derive(Debug, Clone, Default)]
pub struct Conditions {
    /// Of the model, the system text and the tools at the latest turn.
    settings: String,
    /// Of the opening messages, and of those settings each time that they changed.
    pub digest: String,
}

pub struct Scrubber {
    roots: TextRoots,
    mask: Mask,
    ignore: Vec<Regex>,
    /// Every request repeats the system text and the tools.
    known: HashMap<String, (Arc<str>, Digest)>,
}

impl Scrubber {
    pub fn new(roots: &TextRoots, mask: Mask, ignore: &[String]) -> Self {
        // Compiling takes longer than a reply may.
        [&VARYING, &LONG_WORD, &AGENTS_OWN, &LATE_RESULT]
            .into_iter()
            .for_each(|regex| _ = LazyLock::force(regex));
        let ignore =
            ignore.iter().map(|pattern| Regex::new(pattern).expect("the cassette was checked"));
        // A prompt may hold these two as plain text, on one machine where they are roots and on another where not.
        let usual = [(BuiltInRoot::Tmp, "/tmp"), (BuiltInRoot::Home, "/root")]
            .map(|(root, folder)| (root, folder.to_owned()));
        Self { roots: roots.with(usual), mask, ignore: ignore.collect(), known: HashMap::new() }
    }

    /// Returns the text without what varies from one run to the next.
    pub fn scrub(&self, text: &str) -> String {
        let mut text = LATE_RESULT.replace_all(text, "").into_owned();
        for regex in self.ignore.iter().chain([&*AGENTS_OWN]) {
            text = regex.replace_all(&text, "…").into_owned();
        }
        let text = self.roots.replace_folders(&self.mask.apply(&text), |_| "<dir>".to_owned());
        let text = VARYING.replace_all(&text, "…");
        let text = LONG_WORD.replace_all(&text, |word: &regex::Captures| {
            if is_generated(&word[0]) { "…" } else { &word[0] }.to_owned()
        });
        Vec::from_iter(text.lines().map(str::trim_end).filter(|line| !line.is_empty())).join("\n")
    }

    /// Returns the conditions of a request that follows those of `earlier`, or else opens a
    /// conversation. The parts come with them if anything has changed.
    pub fn conditions(
        &mut self,
        prompt: &Prompt,
        earlier: Option<&Conditions>,
    ) -> (Conditions, Vec<Part>) {
        let mut tools = Vec::from_iter(&prompt.tools);
        tools.sort_by_key(|tool| (&tool.name, &tool.namespace));
        let mut parts = Vec::new();
        let mut digests = prompt.model.clone().into_bytes();
        let mut add = |name: String, text: &str, digests: &mut Vec<u8>| {
            if !self.known.contains_key(text) {
                let scrubbed = self.scrub(text);
                self.known.insert(
                    text.to_owned(),
                    (scrubbed.as_str().into(), Digest::of(scrubbed.as_bytes())),
                );
            }
            let (text, digest) = &self.known[text];
            digests.extend(name.bytes().chain(digest.0));
            parts.push(Part { name, text: text.clone() });
        };
        add("the system text".to_owned(), &prompt.system.join("\n"), &mut digests);
        for tool in tools {
            let text =
                format!("{}({})\n{}", tool.name, tool.parameters.join(", "), tool.description);
            add(format!("the tool {}", tool.name), &text, &mut digests);
        }
        let settings = Digest::of(&digests).hex(8);
        match earlier {
            Some(earlier) if earlier.settings == settings => return (earlier.clone(), Vec::new()),
            Some(earlier) => digests.extend(earlier.digest.bytes()),
            None => add("the opening messages".to_owned(), &opening(prompt), &mut digests),
        }
        (Conditions { settings, digest: Digest::of(&digests).hex(8) }, parts)
    }
}

pub fn line_digest(line: &str) -> String {
    Digest::of(line.as_bytes()).hex(3)
}

fn opening(prompt: &Prompt) -> String {
    let texts = prompt.messages.iter().map(|message| match message {
        Message::User(text) => text.as_str(),
        Message::Assistant(reply) => &reply.text,
        Message::Result => "",
    });
    Vec::from_iter(texts).join("\n")
}

/// Returns whether it is a temporary folder's name, hex digits, or a long jumble of letters and
/// digits.
fn is_generated(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_mixed = digits > 0 && digits < word.len();
    word.starts_with('<') || (is_mixed && (is_hex || word.len() >= 20))
}
