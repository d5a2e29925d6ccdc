//! Finds the JSON in a body: all of it, or the data of its server-sent events.

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const DATA_FIELD: &[u8] = b"data:";

pub enum Piece<'a> {
    Json(&'a [u8]),
    /// Of one event.
    End,
}

#[derive(Default, Clone, Copy)]
enum Position {
    #[default]
    Start,
    Json,
    /// At a line's start, after this many bytes of `data:`.
    Field(usize),
    Data,
    OtherLine,
}

#[derive(Default)]
pub struct Documents {
    position: Position,
    follows_return: bool,
}

impl Documents {
    pub fn feed(&mut self, mut bytes: &[u8], visit: &mut impl FnMut(Piece)) {
        while let Some((&byte, rest)) = bytes.split_first() {
            let follows_return = std::mem::replace(&mut self.follows_return, false);
            match (self.position, byte) {
                (Position::Start, b'{' | b'[') => self.position = Position::Json,
                (Position::Start, _)
                    if byte.is_ascii_whitespace() || BYTE_ORDER_MARK.contains(&byte) =>
                {
                    bytes = rest;
                }
                (Position::Start, _) => self.position = Position::Field(0),
                (Position::Json, _) => return visit(Piece::Json(bytes)),
                (_, b'\n') if follows_return => bytes = rest,
                (_, b'\r' | b'\n') => {
                    if matches!(self.position, Position::Field(0)) {
                        visit(Piece::End);
                    }
                    self.position = Position::Field(0);
                    self.follows_return = byte == b'\r';
                    bytes = rest;
                }
                (Position::Field(matched), _) => {
                    self.position = after_field_byte(matched, byte);
                    bytes = rest;
                }
                (Position::Data, _) => {
                    let (data, rest) = split_line(bytes);
                    visit(Piece::Json(data));
                    bytes = rest;
                }
                (Position::OtherLine, _) => bytes = split_line(bytes).1,
            }
        }
    }

    pub fn is_plain_json(&self) -> bool {
        matches!(self.position, Position::Json)
    }
}

fn after_field_byte(matched: usize, byte: u8) -> Position {
    match &DATA_FIELD[matched..] {
        [last] if *last == byte => Position::Data,
        [next, ..] if *next == byte => Position::Field(matched + 1),
        _ => Position::OtherLine,
    }
}

fn split_line(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(memchr::memchr2(b'\r', b'\n', bytes).unwrap_or(bytes.len()))
}
