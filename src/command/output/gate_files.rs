//! Knows the files that the gate itself rests on, which no report, bundle or export may replace.

use camino::Utf8Path;

use crate::bundle::{is_archive, peek, read_whole};
use crate::cassette::ANY_CASSETTE;
use crate::config::CONFIG_FILE;
use crate::encoding::decode;
use crate::knowledge::is_named_like_a_lock;
use crate::lock;
use crate::report::workflow::WORKFLOW_FILE;

/// Returns what the file at a real path is, such as "a lock", if it is one of them. It may be of
/// any scenario or config.
pub fn gate_file_at(path: &Utf8Path) -> Option<&'static str> {
    let name = path.file_name()?;
    if name == CONFIG_FILE {
        return Some("a config");
    }
    if is_named_like_a_lock(name) {
        return Some("a lock");
    }
    if path.ends_with(WORKFLOW_FILE) {
        return Some("the gate's workflow");
    }
    let text = text_at(path)?;
    if text.starts_with(lock::HEADER) {
        return Some("a lock");
    }
    is_a_cassette(&text).then_some("a cassette")
}

pub fn is_cassette_file(path: &Utf8Path) -> bool {
    path.is_file() && text_at(path).is_some_and(|text| is_a_cassette(&text))
}

fn text_at(path: &Utf8Path) -> Option<String> {
    let (start, _) = std::fs::File::open(path).and_then(peek).ok()?;
    if is_archive(&start) { None } else { decode(path.as_str(), read_whole(path).ok()?).ok() }
}

fn is_a_cassette(text: &str) -> bool {
    #[derive(serde::Deserialize)]
    struct Document {
        schema: Option<serde_json::Value>,
    }
    // One that is being edited may be no JSON, but a report of another format may quote its schema.
    text.contains(ANY_CASSETTE)
        && match serde_json::from_str::<Document>(text) {
            Ok(Document { schema }) => {
                schema.is_some_and(|it| it.as_str().is_some_and(|it| it.starts_with(ANY_CASSETTE)))
            }
            Err(_) => text.trim_start().starts_with('{'),
        }
}
