//! Spells a rooted path as `srt` reads it: under `.` or `~` where it can, so that the file can be committed.

use crate::path::{inside, resolve};
use crate::run::{BuiltInRoot, Roots, has_secret, mask_redactions, split_root};
use crate::text::is_hidden;

/// `srt` has no way to escape these.
const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];

/// The folders behind the roots, where the export is made.
pub struct Places {
    roots: Roots,
}

/// A path or a pattern, as the settings have it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct SandboxPath(String);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    File,
    Folder,
}

impl Places {
    pub fn new(roots: Roots) -> Self {
        Self { roots }
    }

    pub fn roots(&self) -> &Roots {
        &self.roots
    }

    /// Returns a value of the lock. The error says why it cannot stand for just itself.
    pub fn path(&self, value: &str) -> Result<SandboxPath, &'static str> {
        if value.contains(WILDCARDS) {
            return Err("srt would read its name as a pattern");
        }
        self.spell(value)
    }

    /// Returns one of a glob's outlines, with a final `/**` left off.
    pub fn pattern(&self, outline: &str) -> Result<SandboxPath, &'static str> {
        let mut text = String::new();
        let mut characters = outline.strip_suffix("/**").unwrap_or(outline).chars();
        while let Some(character) = characters.next() {
            let escaped = if character == '\\' { characters.next() } else { None };
            if escaped.is_some_and(|escaped| WILDCARDS.contains(&escaped)) {
                return Err("srt cannot escape a wildcard");
            }
            text.push(escaped.unwrap_or(character));
        }
        self.spell(if text.is_empty() { "/" } else { &text })
    }

    fn spell(&self, value: &str) -> Result<SandboxPath, &'static str> {
        // The lock writes a byte that is no text as `\xNN`.
        let is_odd = value.contains(is_hidden)
            || value.contains("\\x")
            || value.split('/').any(|name| name == "..");
        if is_odd || has_secret(value) || mask_redactions(value).is_some() {
            return Err("its name cannot be written there");
        }
        let Some((root, rest)) = split_root(value) else {
            return if value.starts_with('/') {
                Ok(SandboxPath::new("", value))
            } else {
                Err("it starts at no root")
            };
        };
        let folder = match root.parse() {
            Ok(BuiltInRoot::Work) => return Ok(SandboxPath::new(".", rest)),
            Ok(BuiltInRoot::Home) => return Ok(SandboxPath::new("~", rest)),
            _ => {
                self.roots.unroot(&format!("<{root}>")).filter(|folder| !folder.contains(WILDCARDS))
            }
        };
        let folder = folder.ok_or("its root has no one folder here")?;
        // An environment is often kept in the project or the home, and then moves with it.
        let portable = if root.parse() == Ok(BuiltInRoot::Venv) { &[".", "~"][..] } else { &[] };
        let mut portable = portable.iter().filter_map(|&start| {
            Some((start, inside(&self.absolute(&SandboxPath::new(start, "")), &folder)?))
        });
        let (start, middle) = portable.next().unwrap_or(("", &folder));
        Ok(SandboxPath::new(start, &format!("{middle}{rest}")))
    }

    fn absolute(&self, place: &SandboxPath) -> String {
        self.roots.unrooted(&place.rooted())
    }

    /// Returns whether `inner` is `folder`, or lies in it on this machine.
    pub fn holds(&self, folder: &SandboxPath, inner: &SandboxPath) -> bool {
        inside(&self.absolute(folder), &self.absolute(inner)).is_some()
    }
}

impl SandboxPath {
    fn new(start: &str, rest: &str) -> Self {
        let rest = resolve(&format!("/{rest}")).into_owned();
        Self(if rest == "/" && !start.is_empty() {
            start.to_owned()
        } else {
            format!("{start}{rest}")
        })
    }

    /// Returns one that is written in our own source.
    pub fn built_in(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns it as a lock would have it.
    pub fn rooted(&self) -> String {
        match self.0.split_at(1) {
            (".", rest) => format!("<{}>{rest}", BuiltInRoot::Work),
            ("~", rest) => format!("<{}>{rest}", BuiltInRoot::Home),
            _ => self.0.clone(),
        }
    }

    pub fn parent(&self) -> Option<Self> {
        let (folder, _) = self.0.rsplit_once('/')?;
        (self.0 != "/").then(|| Self(if folder.is_empty() { "/" } else { folder }.to_owned()))
    }

    /// Returns the deepest folder in which all that a pattern matches lies. A plain path is its
    /// own.
    pub fn fixed_part(&self) -> Self {
        let mut place = self.clone();
        while let (true, Some(parent)) = (place.is_pattern(), place.parent()) {
            place = parent;
        }
        place
    }

    pub fn is_pattern(&self) -> bool {
        self.0.contains(WILDCARDS)
    }

    /// Returns whether it is this folder or lies in it, wherever the file is used.
    pub fn is_in(&self, folder: &Self) -> bool {
        inside(&folder.0, &self.0).is_some()
    }
}

impl std::fmt::Display for SandboxPath {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}
