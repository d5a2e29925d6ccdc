//! Which of a test run's changes are not undone.

use serde::{Deserialize, Serialize};

use super::glob::{Glob, Strictness, escape_glob};
use crate::path::resolve;
use crate::run::{BuiltInRoot, Roots, split_root};

/// What `true`, and the bare flag, stand for.
pub const EVERYTHING: &str = "**";

/// A glob of the paths whose changes stay, with all that is under them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct KeptPaths(String);

impl KeptPaths {
    pub fn everything() -> Self {
        Self(EVERYTHING.to_owned())
    }

    /// `path` is absolute.
    pub fn folder(path: &str) -> Self {
        Self(escape_glob(path))
    }

    /// Returns it as a glob of absolute paths, unless the run lacks its root.
    pub fn absolute(&self, roots: &Roots) -> Option<String> {
        let rooted = match self.0.strip_prefix('~') {
            _ if self.0 == EVERYTHING || self.0.starts_with('/') => {
                return Some(resolve(&self.0).into());
            }
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                format!("<{}>{rest}", BuiltInRoot::Home)
            }
            _ if split_root(&self.0).is_some() => self.0.clone(),
            _ => format!("<{}>/{}", BuiltInRoot::Work, self.0),
        };
        let (root, rest) = split_root(&rooted)?;
        let folder = escape_glob(&roots.unroot(&format!("<{root}>"))?);
        Some(resolve(&format!("{folder}{rest}")).into())
    }
}

impl TryFrom<String> for KeptPaths {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Glob::new(&text, Strictness::Strict)
            .map_err(|cause| format!("it is not a glob: {cause}"))?;
        let roots =
            [BuiltInRoot::Work, BuiltInRoot::Home, BuiltInRoot::Tmp].map(|it| it.to_string());
        match split_root(&text) {
            Some((root, _)) if !roots.iter().any(|known| known == root) => {
                Err("its root must be <work>, <home> or <tmp>".to_owned())
            }
            _ if text.trim().is_empty() => Err("it is empty".to_owned()),
            _ if text == "true" => Ok(Self::everything()),
            _ => Ok(Self(text)),
        }
    }
}

impl From<KeptPaths> for String {
    fn from(KeptPaths(text): KeptPaths) -> Self {
        text
    }
}

/// Writes and reads a list of them, for which `true` stands for everything.
pub mod flag_or_list {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::KeptPaths;

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Written {
        Flag(bool),
        List(Vec<String>),
    }

    pub fn serialize<S: Serializer>(list: &[KeptPaths], serializer: S) -> Result<S::Ok, S::Error> {
        if list.contains(&KeptPaths::everything()) {
            true.serialize(serializer)
        } else {
            list.serialize(serializer)
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<KeptPaths>, D::Error> {
        match Written::deserialize(deserializer)? {
            Written::Flag(is_set) => Ok(Vec::from_iter(is_set.then(KeptPaths::everything))),
            Written::List(texts) => texts
                .into_iter()
                .map(|it| it.try_into().map_err(serde::de::Error::custom))
                .collect(),
        }
    }
}
