//! Skims JSON that arrives in pieces, in bounded memory.
//!
//! The streaming parsers on offer hold each string whole, and an argument can be of any size. This
//! one is also lenient: what a peer might accept, such as `NaN`, must not hide a tool.

use super::text;

/// The keys that matter in a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "camelCase")]
pub enum Key {
    Error,
    Id,
    Jsonrpc,
    Method,
    Name,
    Params,
    RequestId,
    Result,
    Tools,
    #[strum(disabled)]
    Other,
}

/// No name lies deeper than this.
const DEEPEST: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    ObjectStart,
    ObjectEnd,
    /// A string, cut to 256 bytes.
    Text(&'a str),
    /// A number, or a word such as `null`.
    Bare(&'a str),
}

/// The bytes are not JSON. The skimmer that says so is spent.
#[derive(Debug)]
pub struct Malformed;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Container {
    Object,
    Array,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Expected {
    #[default]
    Value,
    Key,
    Colon,
    Comma,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Within {
    #[default]
    Structure,
    Text,
    Escape,
    Bare,
}

/// Reads a series of objects and arrays.
#[derive(Default)]
pub struct Skimmer {
    open: Vec<Container>,
    /// The current key of each open object.
    path: Vec<Key>,
    /// The depth inside a value that no reader wants, where brackets are only counted.
    skipped_depth: u64,
    expected: Expected,
    within: Within,
    scalar: Vec<u8>,
}

impl Skimmer {
    /// Gives `visit` each token, with the keys that lead to it. Arrays add nothing to a path, so a
    /// batch reads like its messages. Nothing under an unknown key is reported.
    pub fn feed(
        &mut self,
        mut bytes: &[u8],
        visit: &mut impl FnMut(&[Key], Token),
    ) -> Result<(), Malformed> {
        while let Some((&byte, rest)) = bytes.split_first() {
            bytes = match self.within {
                Within::Text => self.read_text(bytes, visit),
                Within::Escape => {
                    self.keep(&[b'\\', byte]);
                    self.within = Within::Text;
                    rest
                }
                Within::Bare if is_bare(byte) => {
                    self.keep(&[byte]);
                    rest
                }
                Within::Bare => {
                    self.end_scalar(visit);
                    bytes
                }
                Within::Structure if self.skipped_depth > 0 => {
                    self.skip(byte);
                    rest
                }
                Within::Structure => {
                    self.read_structure(byte, visit)?;
                    rest
                }
            };
        }
        Ok(())
    }

    pub fn is_between_values(&self) -> bool {
        self.open.is_empty()
    }

    fn read_structure(
        &mut self,
        byte: u8,
        visit: &mut impl FnMut(&[Key], Token),
    ) -> Result<(), Malformed> {
        use Container::{Array, Object};
        match (byte, self.expected, self.open.last()) {
            (b' ' | b'\t' | b'\r' | b'\n', ..) => {}
            (b'{' | b'[', Expected::Value, _) if !self.is_wanted() => {
                self.skipped_depth = 1;
                self.expected = Expected::Comma;
            }
            (b'{', Expected::Value, _) => {
                visit(&self.path, Token::ObjectStart);
                self.open.push(Object);
                self.path.push(Key::Other);
                self.expected = Expected::Key;
            }
            (b'}', Expected::Key | Expected::Comma, Some(Object)) => {
                self.path.pop();
                self.close();
                visit(&self.path, Token::ObjectEnd);
            }
            (b'[', Expected::Value, _) => self.open.push(Array),
            (b']', Expected::Value | Expected::Comma, Some(Array)) => self.close(),
            (b',', Expected::Comma, Some(Object)) => self.expected = Expected::Key,
            (b',', Expected::Comma, Some(Array)) | (b':', Expected::Colon, _) => {
                self.expected = Expected::Value;
            }
            (b'"', Expected::Key | Expected::Value, Some(_)) => self.within = Within::Text,
            (_, Expected::Value, Some(_)) if is_bare(byte) => {
                self.keep(&[byte]);
                self.within = Within::Bare;
            }
            _ => return Err(Malformed),
        }
        Ok(())
    }

    fn skip(&mut self, byte: u8) {
        match byte {
            b'{' | b'[' => self.skipped_depth += 1,
            b'}' | b']' => self.skipped_depth -= 1,
            b'"' => self.within = Within::Text,
            _ => {}
        }
    }

    fn close(&mut self) {
        self.open.pop();
        self.expected = if self.open.is_empty() { Expected::Value } else { Expected::Comma };
    }

    fn read_text<'a>(
        &mut self,
        bytes: &'a [u8],
        visit: &mut impl FnMut(&[Key], Token),
    ) -> &'a [u8] {
        let end = memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len());
        self.keep(&bytes[..end]);
        let Some((&stop, rest)) = bytes[end..].split_first() else { return &[] };
        if stop == b'"' {
            self.end_scalar(visit);
        } else {
            self.within = Within::Escape;
        }
        rest
    }

    fn keep(&mut self, bytes: &[u8]) {
        if self.expected == Expected::Key || self.is_wanted() {
            let room = text::LONGEST_SOURCE - self.scalar.len();
            self.scalar.extend_from_slice(&bytes[..bytes.len().min(room)]);
        }
    }

    fn end_scalar(&mut self, visit: &mut impl FnMut(&[Key], Token)) {
        let within = std::mem::take(&mut self.within);
        let text = text::decode(&self.scalar);
        if self.expected == Expected::Key {
            self.path.pop();
            self.path.push(text.parse().unwrap_or(Key::Other));
            self.expected = Expected::Colon;
        } else {
            if self.is_wanted() {
                let token = if within == Within::Bare { Token::Bare } else { Token::Text };
                visit(&self.path, token(&text));
            }
            self.expected = Expected::Comma;
        }
        self.scalar.clear();
    }

    fn is_wanted(&self) -> bool {
        self.skipped_depth == 0
            && self.open.len() < DEEPEST
            && self.path.last() != Some(&Key::Other)
    }
}

fn is_bare(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.')
}
