//! One entry of a rule's list of patterns, such as `files`.

use std::ops::Range;

use super::RUN_ID;
use super::endpoint::{EndpointPattern, Ports};
use super::glob::{Glob, SPECIAL, Strictness, escape_glob};
use super::request::check_request_pattern;
use crate::diagnostic::{Problem, problem};
use crate::kind::{RuleKey, Syntax};
use crate::run::{Roots, has_named_port, split_root};

#[derive(Debug, Clone)]
pub struct Pattern {
    pub key: RuleKey,
    /// Spelled as the values that it is matched against are.
    pub text: String,
    pub span: Range<usize>,
    pub(super) shape: Shape,
}

#[derive(Debug, Clone)]
pub(super) enum Shape {
    /// The pattern's text is a valid glob.
    Glob,
    Endpoint(EndpointPattern),
}

impl Pattern {
    /// The problem has no snippet yet. `ports` apply to an endpoint that names none of its own.
    pub(super) fn new(
        key: RuleKey,
        text: &str,
        span: Range<usize>,
        ports: &Ports,
    ) -> Result<Self, Problem> {
        if key == RuleKey::Endpoints && has_named_port(text) {
            return Ok(Self { key, text: escape_glob(text), span, shape: Shape::Glob });
        }
        let text = if key.syntax().is_path() { path_pattern(text)? } else { text.to_owned() };
        let shape = match key.syntax() {
            Syntax::Listener if text.starts_with('@') => check_glob(&text).map(|()| Shape::Glob)?,
            Syntax::Endpoint | Syntax::Listener => {
                Shape::Endpoint(EndpointPattern::new(&text, ports)?)
            }
            Syntax::File
            | Syntax::Program
            | Syntax::Socket
            | Syntax::Command
            | Syntax::Name
            | Syntax::Decision => check_glob(&text).map(|()| Shape::Glob)?,
        };
        if key == RuleKey::Requests {
            check_request_pattern(&text)?;
        }
        Ok(Self { key, text, span, shape })
    }

    pub fn root(&self) -> Option<&str> {
        if self.key.syntax().is_path() { Some(split_root(&self.text)?.0) } else { None }
    }

    pub fn has_wildcard(&self) -> bool {
        let mut is_escaped = false;
        self.text.chars().any(|c| {
            let is_wild = !is_escaped && "*?[".contains(c);
            is_escaped = !is_escaped && c == '\\';
            is_wild
        })
    }

    pub fn endpoint(&self) -> Option<&EndpointPattern> {
        match &self.shape {
            Shape::Endpoint(endpoint) => Some(endpoint),
            Shape::Glob => None,
        }
    }

    /// Returns its glob's [outlines](Glob::outlines).
    pub fn outlines(&self) -> Option<Vec<String>> {
        self.glob(Role::Never)?.outlines()
    }

    /// Returns whether it is an endpoint's address or range, short of every address.
    pub fn is_on_some_addresses(&self) -> bool {
        let is_by_address =
            matches!(&self.shape, Shape::Endpoint(endpoint) if !endpoint.is_by_name());
        self.key == RuleKey::Endpoints && is_by_address && !self.text.ends_with("/0")
    }

    /// Returns the pattern's glob, with all that it takes in of a folder. `None` for an endpoint.
    pub(super) fn glob(&self, role: Role) -> Option<Glob> {
        let Shape::Glob = self.shape else { return None };
        let syntax = self.key.syntax();
        let strictness = match role {
            // A command's words may hold `/`, which its `*` is meant to cross.
            _ if syntax == Syntax::Command => Strictness::GenerousName,
            Role::Allow | Role::Cancel => Strictness::Strict,
            Role::Never | Role::Beneath if syntax.is_path() => Strictness::GenerousPath,
            Role::Never | Role::Beneath => Strictness::GenerousName,
        };
        let text = if role == Role::Never && self.text == "/" { "/**" } else { &self.text };
        let mut glob = Glob::new(text, strictness).expect("`new` parsed it");
        let last_name = last_name_of(text);
        let is_literal = !last_name.is_empty() && !last_name.contains(SPECIAL);
        let is_file = syntax == Syntax::File;
        // A bare `*` names no folder: `dir/*` is how to stop at one level.
        let names_a_folder = is_literal
            || is_file
                && match role {
                    // Nor may `.*/**` allow `.env`, which is a file.
                    Role::Allow => glob
                        .alternatives()
                        .iter()
                        .all(|choice| last_name_of(choice).contains(char::is_alphanumeric)),
                    Role::Never | Role::Beneath => !glob.ends_in_any_name(),
                    Role::Cancel => false,
                };
        if role == Role::Beneath {
            let stops_short = is_file
                && !names_a_folder
                && !glob.contents
                && self.text.trim_end().ends_with("/*");
            (glob.itself, glob.contents) = (false, true);
            return stops_short.then_some(glob);
        }
        // `out/**` covers `out` itself too, or creating and listing it would need a rule of their own.
        glob.itself |= names_a_folder;
        glob.contents |= names_a_folder && is_file && role != Role::Allow;
        Some(glob)
    }
}

/// Returns a glob's last name, a final `/**` apart.
fn last_name_of(glob: &str) -> &str {
    glob.strip_suffix("/**").unwrap_or(glob).rsplit('/').next().unwrap_or_default()
}

/// What a pattern is matched for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Allow,
    Never,
    /// To find what a `never` such as `dir/*` stops short of.
    Beneath,
    /// To find an `allow` that a `never` leaves nothing of. That is an error, so it takes certainty.
    Cancel,
}

/// Values that a glob matches, as unlike each other as it allows. A glob that matches both
/// matches whatever this one does.
pub(super) fn samples(glob: &str) -> [String; 2] {
    [("", "\u{1}"), ("\u{1}\u{1}\u{1}/\u{1}\u{1}\u{1}/", "\u{1}\u{1}\u{1}")].map(
        |(folders, name)| {
            let text = glob.replace("**/", folders).replace("**", &format!("{folders}\u{1}"));
            let mut chars = text.chars();
            let mut sample = String::new();
            while let Some(c) = chars.next() {
                match c {
                    '\\' => sample.extend(chars.next()),
                    '*' => sample.push_str(name),
                    '?' => sample.push('\u{1}'),
                    _ => sample.push(c),
                }
            }
            sample
        },
    )
}

fn bad_glob(text: &str, why: &str) -> Problem {
    problem!(BadGlob, "the pattern `{text}` {why}")
}

fn path_pattern(text: &str) -> Result<String, Problem> {
    if text.contains(RUN_ID) {
        return Err(bad_glob(text, "holds `{run_id}`, which only a root may")
            .help("Declare a root for that folder and write `<name>/...`, or use `*`."));
    }
    if text.starts_with("~/") {
        return Err(bad_glob(text, "starts with `~`, which bundles never hold")
            .help(format!("Write `<home>{0}`, which needs a trace, or `**{0}`.", &text[1..])));
    }
    if text.len() > 1 && text.ends_with('/') {
        return Err(bad_glob(text, "ends in `/`, which no path does")
            .help(format!("For the folder and everything in it, write `{text}**`.")));
    }
    let rooted = split_root(text).is_some();
    if text.starts_with('<') && !rooted {
        return Err(bad_glob(text, "starts with `<`, but not with a root")
            .help("Write it as `<name>/...`."));
    }
    let leading = text.len() - text.trim_start_matches("../").len();
    if text[leading..].split('/').any(|name| name == "..") && text != ".." {
        return Err(bad_glob(text, "holds `..`, which is resolved before rules apply")
            .help("Write the path that it leads to."));
    }
    let spelled = Roots::default().spell(text);
    Ok(if rooted { spelled["./".len()..].to_owned() } else { spelled })
}

fn check_glob(text: &str) -> Result<(), Problem> {
    if text.is_empty() {
        return Err(bad_glob(text, "is empty"));
    }
    let is_partly_recursive = |name: &str| {
        name.replace("\\*", "_").contains("**") && name != "**" && !name.contains(['{', '}', ','])
    };
    if text.split('/').any(is_partly_recursive) {
        return Err(bad_glob(text, "has `**` inside a name, where its meaning is unclear")
            .help("Write it as a name of its own, as in `/home/**/*.pem`."));
    }
    Glob::new(text, Strictness::Strict)
        .map(drop)
        .map_err(|fault| bad_glob(text, &format!("is not a glob: {fault}")))
}
