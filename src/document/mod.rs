//! The versioned JSON documents, and the checks that each passes before a byte of it is written.

mod built_in;
mod changes;
mod check;
mod derived;
mod diff_v0;
mod diff_v1;
mod digest;
mod metered;
pub mod receipt;
mod rules;
mod run;
mod show;
mod suite;
mod verdict;
mod violation;
mod write;

use std::io::{self, Write};

use serde::Serialize;

pub use self::changes::{CHANGES, changes};
pub use self::check::{Thoroughness, check, check_type, schema_violations};
pub use self::diff_v0::{CROSS_RUNTIME, NON_CLAIMS, SAME_RUNTIME};
pub use self::diff_v1::{DIFF, V1_NON_CLAIMS};
pub use self::digest::ResultDigests;
pub use self::metered::Metered;
pub use self::show::{SHOW, show};
pub use self::suite::{SUITE, suite};
pub use self::verdict::{VERDICT, verdict};
pub use self::violation::Violation;
pub use self::write::to_json;
use self::write::{Commands, to_json_with};
use crate::diagnostic::{Problems, problem, unless};
use crate::diff::Difference;
use crate::text::{apply, word};

/// The name of a built-in schema.
#[apply(word)]
pub enum Schema {
    Clean,
    Partial,
    SameRuntime,
    Diff,
    Show,
    Verdict,
    Suite,
    Changes,
    Receipt,
    Config,
    Cassette,
    Bundle,
    Trace,
}

type Writer<'a> = dyn Fn(&mut dyn Write) -> io::Result<()> + 'a;

/// A document that has passed its checks. It is written on demand, any number of times, since a
/// verdict can be larger than memory allows.
pub struct Validated<'a>(Box<Writer<'a>>);

impl Validated<'_> {
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        (self.0)(out)
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes).expect("a Vec takes any write");
        bytes
    }
}

/// Returns a difference as its document, self-validated.
pub fn diff(difference: &Difference) -> Result<Validated<'static>, Problems> {
    match difference {
        Difference::V0(projection) => diff_v0::diff_v0(projection),
        Difference::V1(comparison) => diff_v1::diff_v1(comparison),
    }
}

/// Returns a document's bytes, if they hold to its schema and its rules.
fn checked(schema: Schema, document: &impl Serialize) -> Result<Validated<'static>, Problems> {
    let is_frozen = matches!(schema, Schema::Clean | Schema::Partial | Schema::SameRuntime);
    let bytes = to_json_with(document, if is_frozen { Commands::Kept } else { Commands::Escaped });
    check_own(schema, &bytes)?;
    Ok(Validated(Box::new(move |out| out.write_all(&bytes))))
}

fn check_own(schema: Schema, bytes: &[u8]) -> Result<(), Problems> {
    let failed = |Violation { path, message, .. }| {
        problem!(
            SelfCheckFailed,
            "the {schema} document is wrong at /{}: {message}",
            path.join("/")
        )
    };
    unless(check(schema, bytes).into_iter().take(10).map(failed).collect(), ())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::diagnostic::Code;

    fn demo() -> Value {
        serde_json::from_str(include_str!("../../testdata/demo/expected.json")).unwrap()
    }

    fn refusal(schema: Schema, document: &Value) -> String {
        let problems = checked(schema, document).err().unwrap();
        assert!(problems.iter().all(|problem| problem.code == Code::SelfCheckFailed));
        problems[0].message.clone()
    }

    #[test]
    fn a_sound_document_is_let_through() {
        assert!(checked(Schema::Clean, &demo()).is_ok());
    }

    #[test]
    fn a_wrong_document_of_each_kind_is_refused() {
        use Schema::{Changes, Diff, Partial, Receipt, SameRuntime, Show, Suite, Verdict};
        for schema in [Partial, SameRuntime, Diff, Show, Verdict, Suite, Changes, Receipt] {
            assert!(refusal(schema, &demo()).contains(&format!("the {schema} document is wrong")));
        }
        let breaks = [
            ("/status", json!("partial:health"), "/status"),
            ("/surface/mcp_tools/added", json!(["b", "a"]), "out of order"),
            ("/surface/mcp_tools/added", json!(["a", "a"]), "twice"),
            ("/surface/mcp_tools/added", json!(["read_file"]), "also in"),
            ("/surface/mcp_tools/added", json!(["google-genai"]), "SDK"),
        ];
        for (pointer, value, expected) in breaks {
            let mut document = demo();
            *document.pointer_mut(pointer).unwrap() = value;
            let message = refusal(Schema::Clean, &document);
            assert!(message.contains(expected), "{message}");
        }
    }
}
