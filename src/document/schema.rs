//! The names of the built-in schemas.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Schema {
    Clean,
    Partial,
    SameRuntime,
    Diff,
    Show,
    Verdict,
    Receipt,
    Config,
    Cassette,
    Bundle,
    Trace,
}
