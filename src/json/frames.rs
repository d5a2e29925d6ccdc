//! Amazon's binary event stream, `application/vnd.amazon.eventstream`.
//!
//! A frame is its length, the length of its headers, a CRC-32 of those two, the headers, the
//! payload, and a CRC-32 of all that. Here an event is one object: the headers that say what it is,
//! such as `:event-type`, and then the fields of its JSON payload.

use flate2::Crc;

use super::{Verbatim, object};

pub const EVENT_TYPE: &str = ":event-type";
const EXCEPTION_TYPE: &str = ":exception-type";
const ERROR_CODE: &str = ":error-code";
/// The headers that an event keeps. The others follow from these.
const KEPT_HEADERS: [&str; 4] = [EVENT_TYPE, EXCEPTION_TYPE, ERROR_CODE, ":error-message"];

const PRELUDE_LENGTH: usize = 12;
const CRC_LENGTH: usize = 4;
const STRING_TYPE: u8 = 7;

/// Reads the events of a stream as its bytes come.
#[derive(Default)]
pub struct Frames {
    /// The start of a frame that has not ended.
    unread: Vec<u8>,
    /// Nothing after a damaged frame is read, since a client stops there too.
    is_damaged: bool,
}

/// A frame has a wrong checksum, lengths that do not add up, or a payload that is no JSON object.
struct Damage;

impl Frames {
    /// Returns whether a body that starts with this byte is such a stream. That byte is the top of a
    /// length, so it is below any that can start a text.
    pub fn can_start_with(byte: u8) -> bool {
        byte < b'\t'
    }

    /// Returns the events that these bytes complete.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Verbatim> {
        self.unread.extend(bytes);
        let (mut events, mut start) = (Vec::new(), 0);
        while !self.is_damaged {
            match read_frame(&self.unread[start..]) {
                Ok(Some((event, length))) => {
                    events.push(event);
                    start += length;
                }
                Ok(None) => break,
                Err(Damage) => self.is_damaged = true,
            }
        }
        self.unread.drain(..start);
        events
    }

    /// Returns whether every byte so far was part of a whole and sound frame.
    pub fn is_all_read(&self) -> bool {
        self.unread.is_empty()
    }
}

/// Returns the event and the length of the first frame, or `None` if more of it is to come.
fn read_frame(bytes: &[u8]) -> Result<Option<(Verbatim, usize)>, Damage> {
    let Some(prelude) = bytes.get(..PRELUDE_LENGTH) else { return Ok(None) };
    let (length, headers_length) = without_crc(prelude)?.split_at(4);
    let Some(frame) = bytes.get(..number(length)) else { return Ok(None) };
    let rest = without_crc(frame)?.get(PRELUDE_LENGTH..).ok_or(Damage)?;
    let (headers, payload) = rest.split_at_checked(number(headers_length)).ok_or(Damage)?;
    let mut fields = read_headers(headers).ok_or(Damage)?;
    if !payload.is_empty() {
        let payload = Verbatim::parse(&String::from_utf8_lossy(payload));
        fields.extend(payload.filter(Verbatim::is_object).ok_or(Damage)?.into_fields());
    }
    Ok(Some((Verbatim::Object(fields), frame.len())))
}

fn read_headers(mut bytes: &[u8]) -> Option<Vec<(String, Verbatim)>> {
    let mut headers = Vec::new();
    while let Some(&name_length) = bytes.split_off_first() {
        let name = String::from_utf8_lossy(bytes.split_off(..usize::from(name_length))?);
        // The types are true, false, integers of four widths, bytes, a string, a time and a UUID.
        let value_length = match *bytes.split_off_first()? {
            0 | 1 => 0,
            2 => 1,
            3 => 2,
            4 => 4,
            5 | 8 => 8,
            6 | STRING_TYPE => number(bytes.split_off(..2)?),
            9 => 16,
            _ => return None,
        };
        let value = bytes.split_off(..value_length)?;
        if KEPT_HEADERS.contains(&&*name) {
            headers.push((name.into_owned(), String::from_utf8_lossy(value).into_owned().into()));
        }
    }
    Some(headers)
}

/// Returns whether an event is an exception or an error, either of which ends its stream.
pub fn is_a_failure(event: &Verbatim) -> bool {
    event.get(EXCEPTION_TYPE).or(event.get(ERROR_CODE)).is_some()
}

/// Returns the frame of an event. One that does not say what it is becomes an error.
pub fn write_frame(mut event: Verbatim) -> Vec<u8> {
    let message_type = match (event.get(EVENT_TYPE), event.get(EXCEPTION_TYPE)) {
        (Some(_), _) => "event",
        (None, Some(_)) => "exception",
        (None, None) => "error",
    };
    let mut fields = object! { ":message-type": message_type, ":content-type": "application/json" };
    for name in KEPT_HEADERS {
        if event.get(name).is_some() {
            fields[name] = event.take(name);
        }
    }
    let mut headers = Vec::new();
    for (name, value) in fields.fields() {
        let length = u16::try_from(value.text().len()).unwrap_or(u16::MAX);
        headers.push(name.len() as u8);
        headers.extend(name.as_bytes());
        headers.push(STRING_TYPE);
        headers.extend(length.to_be_bytes());
        headers.extend(&value.text().as_bytes()[..usize::from(length)]);
    }
    frame_of(&headers, event.to_string().as_bytes())
}

fn frame_of(headers: &[u8], payload: &[u8]) -> Vec<u8> {
    let length = PRELUDE_LENGTH + headers.len() + payload.len() + CRC_LENGTH;
    let mut frame = [length, headers.len()].map(|it| (it as u32).to_be_bytes()).concat();
    frame.extend(crc_of(&frame));
    frame.extend(headers);
    frame.extend(payload);
    frame.extend(crc_of(&frame));
    frame
}

/// Returns the bytes before the checksum that ends them, if that is theirs.
fn without_crc(bytes: &[u8]) -> Result<&[u8], Damage> {
    let (checked, crc) = bytes.split_last_chunk().ok_or(Damage)?;
    if crc_of(checked) == *crc { Ok(checked) } else { Err(Damage) }
}

fn crc_of(bytes: &[u8]) -> [u8; CRC_LENGTH] {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum().to_be_bytes()
}

fn number(big_endian: &[u8]) -> usize {
    big_endian.iter().fold(0, |number, byte| number << 8 | usize::from(*byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events() -> Vec<Verbatim> {
        vec![
            object! { ":event-type": "contentBlockDelta", "delta": object! { "text": "é\n🙂" } },
            object! { ":exception-type": "throttlingException", "message": "Slow down." },
            object! { ":error-code": "InternalError", ":error-message": "It broke." },
        ]
    }

    fn stream() -> Vec<u8> {
        events().into_iter().flat_map(write_frame).collect()
    }

    #[test]
    fn a_stream_may_be_split_at_any_byte() {
        let stream = stream();
        for place in 0..=stream.len() {
            let mut frames = Frames::default();
            let read = [frames.feed(&stream[..place]), frames.feed(&stream[place..])].concat();
            assert_eq!((read, frames.is_all_read()), (events(), true), "{place}");
        }
        let mut frames = Frames::default();
        assert_eq!(Vec::from_iter(stream.chunks(1).flat_map(|it| frames.feed(it))), events());
    }

    #[test]
    fn a_changed_byte_fails_a_checksum_and_nothing_from_there_on_is_read() {
        let lengths = Vec::from_iter(events().into_iter().map(|event| write_frame(event).len()));
        for place in lengths[0]..lengths[0] + lengths[1] {
            let (mut damaged, mut frames) = (stream(), Frames::default());
            damaged[place] ^= 1;
            assert_eq!(frames.feed(&damaged), events()[..1], "{place}");
            assert_eq!((frames.feed(&stream()), frames.is_all_read()), (Vec::new(), false));
        }
    }

    #[test]
    fn headers_of_every_type_are_stepped_over() {
        let mut headers = Vec::new();
        for (kind, length) in [0, 0, 1, 2, 4, 8, 2, 2, 8, 16].into_iter().enumerate() {
            headers.extend([1, b'x', kind as u8]);
            headers.extend(vec![0; length]);
        }
        headers.extend(b"\x0b:event-type\x07\x00\x01a");
        let read = Frames::default().feed(&frame_of(&headers, b""));
        assert_eq!(read, [object! { ":event-type": "a" }]);
    }

    #[test]
    fn a_frame_whose_checksums_hold_may_still_be_damaged() {
        let with_crc = |bytes: Vec<u8>| [&bytes[..], &crc_of(&bytes)].concat();
        let prelude =
            |length, headers_length| with_crc(vec![0, 0, 0, length, 0, 0, 0, headers_length]);
        let damaged = [
            prelude(0, 0),
            prelude(12, 0),
            with_crc(prelude(16, 1)),
            frame_of(b"\x01x\x07\x00\x09short", b"{}"),
            frame_of(b"\x01x\x0a", b"{}"),
            frame_of(b"", b"[]"),
        ];
        for bytes in damaged {
            let mut frames = Frames::default();
            assert_eq!((frames.feed(&bytes), frames.is_damaged), (Vec::new(), true), "{bytes:?}");
        }
    }
}
