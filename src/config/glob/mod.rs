//! Globs. `parse` reads one, `run` matches it, and `set` finds those among thousands that match.

mod parse;
#[cfg(test)]
mod properties;
mod run;
mod set;

pub use self::set::GlobSet;

pub const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];
/// How many of a glob's choices [`Glob::alternatives`] spells out.
const ALTERNATIVES: usize = 64;

/// How a glob is read where it could mean more or less.
///
/// An `allow` that matched more than its author saw would hide something. A `never` that matched
/// less would too. So the first is read strictly and the second generously.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// `?` and a class match one byte, spaces count, and an empty choice is left out.
    Strict,
    /// Also one character, with or without stray spaces, and a class also its own text.
    /// `**` crosses folders wherever it stands.
    GenerousPath,
    /// The same, and `/` is a character like any other.
    GenerousName,
}

#[derive(Debug, Clone)]
pub struct Glob {
    tokens: Vec<Token>,
    /// Whether the text ended in `/**`, which the tokens leave out.
    ends_in_rest: bool,
    strictness: Strictness,
    /// Whether what the tokens match is a match.
    pub itself: bool,
    /// Whether everything under it is.
    pub contents: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Token {
    Text(String),
    /// Spaces at the start or end of the glob, or of a choice.
    Padding(String),
    /// `?`
    One,
    Class {
        is_negated: bool,
        ranges: Vec<(char, char)>,
        text: String,
    },
    /// `*`
    Run,
    /// `**` that is not a name of its own.
    DoubleRun,
    /// `**/`: any number of whole names, or none.
    Folders,
    /// A last name of `**`.
    Rest,
    /// `{a,b}`
    Choice(Vec<Vec<Token>>),
}

/// Returns a glob that matches exactly `value`.
pub fn escape_glob(value: &str) -> String {
    let mut glob = String::new();
    for c in value.chars() {
        if SPECIAL.contains(&c) {
            glob.push('\\');
        }
        glob.push(c);
    }
    glob
}

impl Glob {
    /// The error completes "the pattern is not a glob: ...".
    pub fn new(text: &str, strictness: Strictness) -> Result<Self, String> {
        let mut tokens = parse::parse(text)?;
        let contents = match &mut tokens[..] {
            [.., Token::Text(folder), Token::Rest] if folder.ends_with('/') => {
                folder.pop().is_some()
            }
            _ => false,
        };
        if contents {
            tokens.pop();
        }
        Ok(Self { tokens, ends_in_rest: contents, strictness, itself: !contents, contents })
    }

    /// Returns whether its last name, a final `/**` apart, is nothing but `*` or `**`.
    pub fn ends_in_any_name(&self) -> bool {
        let mut before = self.tokens.iter().rev().skip_while(|token| match token {
            Token::Text(text) => text.is_empty(),
            token => {
                matches!(token, Token::Run | Token::DoubleRun | Token::Rest | Token::Padding(_))
            }
        });
        before.next().is_none_or(|token| match token {
            Token::Text(text) => text.ends_with('/'),
            token => *token == Token::Folders,
        })
    }

    /// Returns whether its first names spell this folder, with no `**` among them, and more names
    /// follow.
    pub fn is_anchored_inside(&self, folder: &str) -> bool {
        let names = folder.matches('/').count();
        self.alternatives().iter().any(|glob| {
            let start = glob.match_indices('/').nth(names).map(|(at, _)| &glob[..at]);
            let start = start.filter(|start| !start.contains("**"));
            start
                .and_then(|start| Self::new(start, self.strictness).ok())
                .is_some_and(|start| start.matches(folder))
        })
    }

    /// Returns the first few globs without a choice, a class or padding that this one stands for.
    pub fn alternatives(&self) -> Vec<String> {
        self.spelled_out(|first| escape_glob(&first.to_string()))
    }

    /// Globs of only `*`, `**` and `?` that together match all that this one does, unless they
    /// would be too many.
    pub fn outlines(&self) -> Option<Vec<String>> {
        Some(self.spelled_out(|_| "?".to_owned())).filter(|globs| globs.len() < ALTERNATIVES)
    }

    fn spelled_out(&self, class: ClassSpelling) -> Vec<String> {
        let rest = if self.ends_in_rest { "/**" } else { "" };
        spell_out(&self.tokens, class).into_iter().map(|glob| glob + rest).collect()
    }
}

/// What stands for a class, given its first member.
type ClassSpelling = fn(char) -> String;

fn spell_out(tokens: &[Token], class: ClassSpelling) -> Vec<String> {
    let mut globs = vec![String::new()];
    for token in tokens {
        let piece = match token {
            Token::Text(text) => escape_glob(text),
            Token::Padding(_) => continue,
            Token::Class { is_negated: false, ranges, .. } => class(ranges[0].0),
            Token::One | Token::Class { .. } => "?".to_owned(),
            Token::Run => "*".to_owned(),
            Token::DoubleRun | Token::Rest => "**".to_owned(),
            Token::Folders => "**/".to_owned(),
            Token::Choice(choices) => {
                let ends: Vec<_> = choices
                    .iter()
                    .flat_map(|choice| spell_out(choice, class))
                    .take(ALTERNATIVES)
                    .collect();
                let joined = globs
                    .iter()
                    .flat_map(|start| ends.iter().map(move |end| format!("{start}{end}")));
                globs = joined.take(ALTERNATIVES).collect();
                continue;
            }
        };
        globs.iter_mut().for_each(|glob| glob.push_str(&piece));
    }
    globs
}
