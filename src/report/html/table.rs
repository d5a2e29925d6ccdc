//! The table to search and filter.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, PreEscaped, html};

use super::{Tone, chain, shown};
use crate::gate::Finding;
use crate::kind::{Kind, Manners, Syntax};
use crate::policy::Severity;
use crate::report::summary::how;
use crate::run::{Cause, Use};
use crate::text::{Word, plural};

/// With what [`left_beside`] gives the timeline, and the lists above them, a page stays under 5 MB.
const BUDGET: usize = 4_100_000;
const WITH_TIMELINE: usize = 4_450_000;
const COLUMNS: [&str; 5] = ["Severity", "Status", "Kind", "Value", "Cause"];
const SCENARIO: &str = "Scenario";
/// How many of the columns, from the left, have a menu.
const FILTERED: usize = 3;
/// Beyond these, a cause is shown only if it names another tool.
const CAUSES_SHOWN: usize = 3;

pub struct Row<'a> {
    pub tone: Tone,
    pub severity: Option<Severity>,
    pub status: &'static str,
    /// `None` if it is about a run or a rule.
    pub kind: Option<Kind>,
    /// What the column says, where that is not the kind's own word.
    pub kind_word: Option<&'static str>,
    pub value: &'a str,
    pub failed: bool,
    pub manners: Manners,
    /// Comes before the causes. It is ready to be shown.
    pub note: String,
    /// In a suite, which has a last column for it.
    pub scenario: Option<&'a str>,
    pub finding: Option<&'a Finding>,
}

/// What led to a row's capability.
#[derive(Default)]
pub struct Causes {
    pub own: Vec<Cause>,
    /// Those that the row's status is not about, which are shown only to name another tool.
    pub others: Vec<Cause>,
    /// Goes before each of the others: "in the base".
    pub others_are: &'static str,
}

impl<'a> Row<'a> {
    pub fn new(tone: Tone, status: &'static str, kind: Kind, value: &'a str) -> Self {
        let (severity, kind_word, failed, manners, note, scenario, finding) = Default::default();
        let kind = Some(kind);
        Self {
            tone,
            severity,
            status,
            kind,
            kind_word,
            value,
            failed,
            manners,
            note,
            scenario,
            finding,
        }
    }

    pub fn of(tone: Tone, status: &'static str, used: Use<'a>) -> Self {
        Self {
            failed: used.failed(),
            manners: used.manners,
            ..Self::new(tone, status, used.kind, used.value)
        }
    }

    fn words(&self) -> [&'static str; FILTERED] {
        let kind = self.kind_word.or(self.kind.map(Kind::as_str));
        [self.severity.map_or("", Into::into), self.status, kind.unwrap_or_default()]
    }

    /// End tags are optional in a table, and would be a quarter of a large page.
    fn markup(&self, causes: &Causes, tools: &[usize]) -> Markup {
        let (cell, tools) =
            (PreEscaped("<td>"), Vec::from_iter(tools.iter().map(usize::to_string)).join(" "));
        let parts = [self.note.clone(), causes.text()];
        html! {
            (PreEscaped(if tools.is_empty() { "<tr>".to_owned() } else { format!("<tr data-by=\"{tools}\">") }))
            @for word in self.words() { (cell) (word) }
            (cell) (shown(self.value))
            @if self.failed || !self.manners.is_empty() { i { (how(self.manners, self.failed)) } }
            (cell) (Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" · "))
            @if let Some(scenario) = self.scenario { (cell) (scenario) }
        }
    }
}

impl Causes {
    pub fn of(own: Vec<Cause>) -> Self {
        Self { own, ..Self::default() }
    }

    fn tools(&self) -> impl Iterator<Item = &str> {
        self.own.iter().chain(&self.others).flat_map(|cause| &cause.tools).map(String::as_str)
    }

    /// Names every tool, so that a search for one finds all that it touched.
    fn text(&self) -> String {
        let mut named = BTreeSet::new();
        let mut names_a_new_tool = |cause: &Cause| {
            cause.tools.iter().filter(|&tool| named.insert(tool.clone())).count() > 0
        };
        let own = self.own.iter().enumerate();
        let own = own.filter(|(index, cause)| names_a_new_tool(cause) || *index < CAUSES_SHOWN);
        let mut chains = Vec::from_iter(own.map(|(_, cause)| chain(cause)));
        if chains.len() < self.own.len() {
            chains.push(plural(self.own.len() - chains.len(), "other chain"));
        }
        let others = self.others.iter().enumerate().filter(|(index, cause)| {
            names_a_new_tool(cause) || (*index == 0 && self.own.is_empty())
        });
        chains.extend(others.map(|(_, cause)| format!("{}, {}", self.others_are, chain(cause))));
        chains.join("; ")
    }
}

/// Returns the bytes that a table leaves for the timeline.
pub fn left_beside(table: &Markup) -> usize {
    WITH_TIMELINE.saturating_sub(table.0.len())
}

/// The rows come in order of importance, and those that do not fit are counted.
pub fn table<'a>(
    title: &str,
    mut rows: impl Iterator<Item = Row<'a>>,
    causes_of: impl Fn(&Row<'a>, Kind) -> Causes,
) -> Markup {
    let mut menus: [BTreeSet<&str>; FILTERED] = Default::default();
    let (mut tools, mut scenarios) = (BTreeMap::<String, usize>::new(), BTreeSet::new());
    let mut kinds = BTreeMap::new();
    let (mut groups, mut size) = (Vec::<(Tone, String)>::new(), 0);
    while size < BUDGET
        && let Some(row) = rows.next()
    {
        for (menu, word) in menus.iter_mut().zip(row.words()).filter(|(_, word)| !word.is_empty()) {
            menu.insert(word);
        }
        scenarios.extend(row.scenario);
        kinds.extend(row.kind.map(|kind| (row.words()[2], kind)));
        let causes = row.kind.map(|kind| causes_of(&row, kind)).unwrap_or_default();
        // A row of a v0 diff has its own word for its kind, and no tool is known to have touched it.
        let is_a_tool = row.kind == Some(Kind::Tool) && row.kind_word.is_none();
        let own_tools: BTreeSet<_> = causes.tools().chain(is_a_tool.then_some(row.value)).collect();
        let numbers = Vec::from_iter(own_tools.into_iter().map(|tool| {
            let next = tools.len();
            *tools.entry(shown(tool)).or_insert_with_key(|option| {
                size += html! { option value=(next) { (option) } }.0.len();
                next
            })
        }));
        let markup = row.markup(&causes, &numbers).into_string();
        size += markup.len();
        match groups.last_mut() {
            Some((tone, group)) if *tone == row.tone => *group += &markup,
            _ => {
                size += "<tbody class=\"unsure\"></tbody>".len();
                groups.push((row.tone, markup));
            }
        }
    }
    let left_out = rows.count();
    html! {
        @if !groups.is_empty() {
            section {
                h2 #table-title { (title) }
                (filters(&menus, &scenarios, &tools, &kinds))
                table aria-labelledby="table-title" {
                    thead { tr {
                        @for column in COLUMNS { th scope="col" { (column) } }
                        @if !scenarios.is_empty() { th scope="col" { (SCENARIO) } }
                    } }
                    @for (tone, group) in &groups { tbody class=(tone) { (PreEscaped(group)) } }
                }
                button #more type="button" hidden { "Show more" }
                @if left_out > 0 {
                    p.unsure { (plural(left_out, "less serious row")) " did not fit. The JSON report has them all." }
                }
            }
        }
    }
}

/// Returns the words besides its own by which a search finds a kind. Each stands for its beginnings
/// too, so a plural covers its singular.
fn other_words(kind: Kind) -> String {
    let everyday = match kind {
        Kind::Endpoint => "hosts domains network connections addresses",
        Kind::Request => "http urls network",
        Kind::Listen => "ports servers network",
        Kind::Exec => "binaries binary executables processes",
        Kind::Chmod => "permissions",
        _ if kind.syntax() == Syntax::File => "paths folders",
        _ => "",
    };
    let row = kind.row();
    format!("{}s {} {} {everyday}", row.noun, row.title, row.key).to_lowercase()
}

/// `kinds` has the kind behind each word of that column.
fn filters(
    menus: &[BTreeSet<&str>],
    scenarios: &BTreeSet<&str>,
    tools: &BTreeMap<String, usize>,
    kinds: &BTreeMap<&str, Kind>,
) -> Markup {
    let words = BTreeMap::from_iter(kinds.iter().map(|(word, kind)| (word, other_words(*kind))));
    let words = serde_json::to_string(&words).expect("it has only text");
    let menus = menus.iter().enumerate().chain([(COLUMNS.len(), scenarios)]);
    html! {
        div #filters role="search" data-words=(words) {
            label { "Search" input #search type="search" autocomplete="off" spellcheck="false"; }
            @for (column, menu) in menus.filter(|(_, menu)| menu.len() > 1) {
                label {
                    (COLUMNS.get(column).unwrap_or(&SCENARIO))
                    select data-column=(column) {
                        option value="" { "all" }
                        @for word in menu { option { (word) } }
                    }
                }
            }
            @if !tools.is_empty() {
                label {
                    "Touched by"
                    select #tool {
                        option value="" { "any tool, or none" }
                        @for (tool, number) in tools { option value=(number) { (tool) } }
                    }
                }
            }
            button #clear type="button" { "Clear" }
            output #count aria-live="polite" {}
        }
    }
}
