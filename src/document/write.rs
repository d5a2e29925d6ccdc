//! The contract's bytes: two-space indent, printable ASCII only, and a final newline.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter, Serializer};

use crate::parallel::side_by_side;

/// A document is written in pieces of this size.
const BUFFER: usize = 1 << 18;
/// How many items of a long list one thread renders at a time.
const BATCH: usize = 4096;

const COMMAND: &str = "##[";
const ESCAPED_COMMAND: &str = r"##\u005b";

/// What becomes of `##[`, which GitHub's runner obeys anywhere in a log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Commands {
    Escaped,
    /// The v0 formats are frozen, byte for byte.
    Kept,
}

/// Returns the bytes that a document would have with [`Commands::Kept`], if they are others.
pub fn with_commands_kept(json: &[u8]) -> Option<String> {
    let json = str::from_utf8(json).ok().filter(|json| json.contains(ESCAPED_COMMAND))?;
    Some(json.replace(ESCAPED_COMMAND, COMMAND))
}

pub fn write_json(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER, out);
    serialize(&mut out, document, Commands::Escaped)?;
    out.flush()
}

pub fn to_json(document: &impl Serialize) -> Vec<u8> {
    to_json_with(document, Commands::Escaped)
}

pub fn to_json_with(document: &impl Serialize, commands: Commands) -> Vec<u8> {
    let mut bytes = Vec::new();
    serialize(&mut bytes, document, commands)
        .expect("our documents have string keys, and a Vec takes any write");
    bytes
}

fn serialize(
    out: &mut impl Write,
    document: &impl Serialize,
    commands: Commands,
) -> io::Result<()> {
    let formatter = Ascii(PrettyFormatter::new(), commands);
    document.serialize(&mut Serializer::with_formatter(&mut *out, formatter))?;
    out.write_all(b"\n")
}

/// Serializes a list that is a field of a document. Its items are converted a batch at a time, and
/// those of a long list are rendered on two threads.
pub fn serialize_in_batches<'a, T: Sync, E: Serialize, S: serde::Serializer>(
    items: &'a [T],
    convert: impl Fn(&'a [T]) -> Vec<E> + Sync,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    if items.len() <= BATCH {
        return convert(items).serialize(serializer);
    }
    let render = |items| RenderedItems::at_depth_two(&convert(items));
    serializer.collect_seq(items.chunks(2 * BATCH).flat_map(|batches| {
        let (first, second) = batches.split_at(batches.len().min(BATCH));
        let (first, second) =
            side_by_side(true, || render(first), || (!second.is_empty()).then(|| render(second)));
        [first].into_iter().chain(second)
    }))
}

/// One or more items of a list, as they stand in its document.
struct RenderedItems(Vec<u8>);

impl RenderedItems {
    const OPENING: &str = "[\n  [\n    ";
    const CLOSING: &str = "\n  ]\n]\n";

    fn at_depth_two(items: &[impl Serialize]) -> Self {
        let mut bytes = Vec::with_capacity(items.len() * 640);
        serialize(&mut bytes, &[items], Commands::Escaped)
            .expect("our documents have string keys, and a Vec takes any write");
        Self(bytes)
    }
}

impl Serialize for RenderedItems {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0[Self::OPENING.len()..self.0.len() - Self::CLOSING.len()])
    }
}

struct Ascii(PrettyFormatter<'static>, Commands);

macro_rules! delegate {
    ($($method:ident($($first:ident)?)),+) => {$(
        #[inline]
        fn $method<W: Write + ?Sized>(&mut self, writer: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.0.$method(writer $(, $first)?)
        }
    )+};
}

impl Formatter for Ascii {
    delegate! {
        begin_array(), end_array(), begin_array_value(first), end_array_value(),
        begin_object(), end_object(), begin_object_key(first), begin_object_value(), end_object_value()
    }

    /// Only [`RenderedItems`] has bytes.
    fn write_byte_array<W: Write + ?Sized>(&mut self, out: &mut W, json: &[u8]) -> io::Result<()> {
        out.write_all(json)
    }

    #[inline]
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        text: &str,
    ) -> io::Result<()> {
        // serde_json has escaped everything below a space, which leaves DEL and above.
        let is_plain =
            text.bytes().fold(true, |is_plain, byte| is_plain & (byte < 0x7f) & (byte != b'#'));
        if is_plain {
            return writer.write_all(text.as_bytes());
        }
        let command = if self.1 == Commands::Escaped { ESCAPED_COMMAND } else { COMMAND };
        let text = text.replace(COMMAND, command);
        text.encode_utf16().try_for_each(|unit| match unit {
            ..0x7f => writer.write_all(&[unit as u8]),
            _ => write!(writer, "\\u{unit:04x}"),
        })
    }
}
