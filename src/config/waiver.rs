//! Writes `allow` rules, and adds them to a config without disturbing the rest of it.

use std::collections::BTreeMap;

use jiff::civil::Date;
use toml_edit::DocumentMut;

use super::endpoint::EndpointPattern;
use super::{escape_glob, table_prefix};
use crate::kind::{Access, Kind, Manners, Syntax};
use crate::run::{Use, has_named_port, parse_endpoint};
use crate::text::quoted;

/// An `allow` rule to be written.
pub struct Waiver {
    pub kind: Kind,
    pub patterns: Vec<String>,
    /// For its `as`.
    pub manners: Manners,
}

impl Waiver {
    /// Returns the rules that allow exactly these capabilities, one for each kind.
    pub fn exactly<'a>(capabilities: impl IntoIterator<Item = Use<'a>>) -> Vec<Self> {
        let mut waivers = BTreeMap::new();
        for Use { kind, value, manners, .. } in capabilities {
            let pattern = match kind.syntax() {
                Syntax::Listener if value.starts_with('@') => Some(escape_glob(value)),
                Syntax::Endpoint if has_named_port(value) => Some(value.to_owned()),
                Syntax::Endpoint | Syntax::Listener => {
                    let is_one_host =
                        !value.contains('*') && EndpointPattern::new(value, &Vec::new()).is_ok();
                    is_one_host.then(|| {
                        parse_endpoint(value)
                            .map_or_else(|| value.to_owned(), |endpoint| endpoint.to_string())
                    })
                }
                Syntax::File
                | Syntax::Program
                | Syntax::Socket
                | Syntax::Command
                | Syntax::Name
                | Syntax::Decision => (!value.is_empty()).then(|| escape_glob(value)),
            };
            // What no pattern can name stays a finding, which only the baseline can accept.
            let Some(pattern) = pattern else { continue };
            let first = || Self { kind, patterns: Vec::new(), manners };
            let waiver = waivers.entry(kind).or_insert_with(first);
            waiver.patterns.push(pattern);
            waiver.manners = waiver.manners.and(manners);
        }
        waivers.into_values().collect()
    }

    /// Returns the rule as lines of TOML, for one scenario or for all.
    pub fn lines(
        &self,
        scenario: Option<&str>,
        reason: &str,
        expires: Option<Date>,
    ) -> Vec<String> {
        let key = self.kind.key();
        let mut lines = vec![format!("[[{}allow]]", table_prefix(scenario))];
        match &self.patterns[..] {
            [one] => lines.push(format!("{key} = [{}]", quoted(one))),
            several => {
                lines.push(format!("{key} = ["));
                lines.extend(several.iter().map(|pattern| format!("  {},", quoted(pattern))));
                lines.push("]".to_owned());
            }
        }
        if self.kind.row().access == Access::Write {
            lines.push("access = \"write\"".to_owned());
        }
        if !self.manners.is_empty() {
            let names = Vec::from_iter(self.manners.iter().map(|manner| format!("\"{manner}\"")));
            lines.push(format!("as = [{}]", names.join(", ")));
        }
        lines.push(format!("reason = {}", quoted(reason)));
        lines.extend(expires.map(|date| format!("expires = {date}")));
        lines
    }
}

/// Returns a valid config's text with rules added after its own, or after a scenario's.
pub fn append(
    text: &str,
    scenario: Option<&str>,
    waivers: &[Waiver],
    reason: &str,
    expires: Option<Date>,
) -> String {
    let rules =
        |scenario| {
            String::from_iter(waivers.iter().map(|waiver| {
                format!("\n{}\n", waiver.lines(scenario, reason, expires).join("\n"))
            }))
        };
    append_inline(text, scenario, &rules(None))
        .unwrap_or_else(|| append_text(text, &rules(scenario)))
}

/// Returns a config's text with more after it, in its own line ends.
pub fn append_text(text: &str, more: &str) -> String {
    let more = [if text.ends_with('\n') { "" } else { "\n" }, more].concat();
    text.to_owned() + &more.replace('\n', if text.contains("\r\n") { "\r\n" } else { "\n" })
}

/// TOML cannot add `[[allow]]` to an `allow = [...]`, so there the rules go inside the brackets.
fn append_inline(text: &str, scenario: Option<&str>, rules: &str) -> Option<String> {
    let document = toml_edit::Document::parse(text).ok()?;
    let table =
        scenario.map_or(Some(document.as_item()), |name| document.get("scenario")?.get(name))?;
    let list = table.get("allow")?.as_array()?;
    let (at, separator) = match list.iter().last() {
        Some(last) => (last.span()?.end, ", "),
        None => (list.span()?.start + 1, ""),
    };
    let rules = rules.parse::<DocumentMut>().ok()?.remove("allow")?.into_array_of_tables().ok()?;
    let tables: Vec<_> =
        rules.into_iter().map(|rule| rule.into_inline_table().to_string()).collect();
    Some([&text[..at], separator, &tables.join(", "), &text[at..]].concat())
}
