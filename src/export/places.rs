//! Spells a rooted path for `srt`: under `.` or `~` where it can, so that the file can be committed.

use std::path::Path;

use crate::path::{inside, resolve};
use crate::run::{BuiltInRoot, Roots, has_secret, mask_redactions, split_root};
use crate::text::is_hidden;

/// `srt` has no way to escape these.
const WILDCARDS: [char; 2] = ['*', '?'];
/// With one of these, `srt` takes an entry for a pattern. It drops those from its lists of writes.
const SPECIAL: [char; 4] = ['*', '?', '[', ']'];
pub const NOT_PLAIN: &str = "srt would read its name as a pattern";

/// The folders behind the roots, where the export is made.
pub struct Places {
    roots: Roots,
    /// The work dir without symbolic links, from which `srt` resolves `.` and `..`.
    real_work_dir: Option<String>,
}

/// A path that starts at `/`, `~`, `.` or `..`. Its `*` and `?` are wildcards, and its brackets are
/// text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct SandboxPath(String);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    File,
    Folder,
}

impl Places {
    pub fn new(roots: Roots, real_work_dir: Option<String>) -> Self {
        Self { roots, real_work_dir }
    }

    pub fn roots(&self) -> &Roots {
        &self.roots
    }

    /// Returns a value of the lock. The error says why it cannot stand for just itself.
    pub fn path(&self, value: &str) -> Result<SandboxPath, &'static str> {
        self.spell_with(value, 0)
    }

    /// Returns one of an `allow` glob's outlines, unless it would then match more.
    pub fn allowed(&self, outline: &str) -> Result<SandboxPath, &'static str> {
        let (text, wildcards) = unescape(outline);
        self.spell_with(&text, wildcards)
    }

    /// Returns one of a `never` glob's outlines. A `*` or `?` in a name becomes a wildcard, which
    /// matches that name too.
    pub fn denied(&self, outline: &str) -> Result<SandboxPath, &'static str> {
        self.spell(&unescape(outline).0)
    }

    /// Spells a value in which only so many characters are meant as wildcards.
    fn spell_with(&self, value: &str, wildcards: usize) -> Result<SandboxPath, &'static str> {
        let place = self.spell(value)?;
        if place.0.matches(WILDCARDS).count() > wildcards { Err(NOT_PLAIN) } else { Ok(place) }
    }

    fn spell(&self, value: &str) -> Result<SandboxPath, &'static str> {
        // The lock writes a byte that is no text as `\xNN`.
        let is_odd = value.contains(is_hidden)
            || value.contains("\\x")
            || value.split('/').any(|name| name == "..");
        if is_odd || has_secret(value) || mask_redactions(value).is_some() {
            return Err("its name cannot be written there");
        }
        self.spell_any(value)
    }

    /// Spells a rooted path, whatever is in its names.
    pub fn spell_any(&self, value: &str) -> Result<SandboxPath, &'static str> {
        let Some((root, rest)) = split_root(value) else {
            return if value.starts_with('/') {
                Ok(self.plainest(value))
            } else {
                Err("it starts at no root")
            };
        };
        let path = || self.roots.unroot(value).ok_or("its root has no one folder here");
        Ok(match root.parse() {
            Ok(BuiltInRoot::Work) => SandboxPath::new(".", rest),
            Ok(BuiltInRoot::Home) => SandboxPath::new("~", rest),
            Ok(BuiltInRoot::Checkout) => self.relative(Path::new(&path()?)),
            // An environment is often kept in the project or the home, and then moves with it.
            Ok(BuiltInRoot::Venv) => {
                let path = path()?;
                self.under_a_start(&path).unwrap_or_else(|| self.plainest(&path))
            }
            _ => self.plainest(&path()?),
        })
    }

    /// Spells an absolute path as it is, unless another start leaves out a special character.
    fn plainest(&self, path: &str) -> SandboxPath {
        let others = self.under_a_start(path).into_iter().chain([self.relative(Path::new(path))]);
        let all = std::iter::once(SandboxPath::new("", path)).chain(others);
        all.min_by_key(|place| place.0.matches(SPECIAL).count()).expect("it has the path itself")
    }

    fn under_a_start(&self, path: &str) -> Option<SandboxPath> {
        [".", "~"].into_iter().find_map(|start| {
            let folder = self.absolute(&SandboxPath::built_in(start));
            Some(SandboxPath::new(start, inside(&folder, path)?))
        })
    }

    /// Spells an absolute path from the work dir.
    pub fn relative(&self, path: &Path) -> SandboxPath {
        let path = path.to_string_lossy();
        let folders = self.real_work_dir.iter().flat_map(|work| Path::new(work).ancestors());
        let mut found = folders.enumerate().filter_map(|(steps, folder)| {
            let start = if steps == 0 { ".".to_owned() } else { vec![".."; steps].join("/") };
            Some(SandboxPath::new(&start, inside(folder.to_str()?, &path)?))
        });
        found.next().unwrap_or_else(|| SandboxPath::new("", &path))
    }

    pub fn absolute(&self, place: &SandboxPath) -> String {
        match &self.real_work_dir {
            Some(work) if place.0.starts_with('.') => resolve(&format!("{work}/{place}")).into(),
            _ => self.roots.unrooted(&place.rooted()),
        }
    }

    /// Returns whether `inner` is `folder`, or lies in it on this machine.
    pub fn holds(&self, folder: &SandboxPath, inner: &SandboxPath) -> bool {
        inside(&self.absolute(folder), &self.absolute(inner)).is_some()
    }
}

/// Returns an outline without its escapes and its final `/**`, and how many wildcards that has.
fn unescape(outline: &str) -> (String, usize) {
    let (mut text, mut wildcards) = (String::new(), 0);
    let mut characters = outline.strip_suffix("/**").unwrap_or(outline).chars();
    while let Some(character) = characters.next() {
        let escaped = if character == '\\' { characters.next() } else { None };
        wildcards += usize::from(WILDCARDS.contains(&character));
        text.push(escaped.unwrap_or(character));
    }
    (if text.is_empty() { "/".to_owned() } else { text }, wildcards)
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

    pub fn join(&self, name: &str) -> Self {
        Self(format!("{}/{name}", self.0.trim_end_matches('/')))
    }

    /// Returns its start, such as `~` or `../..`, and the rest. An absolute path has an empty start.
    pub fn split_start(&self) -> (&str, &str) {
        let starts = self.0.split('/').enumerate();
        let starts = starts.take_while(|(at, name)| *at == 0 || *name == "..");
        self.0.split_at(starts.map(|(_, name)| name.len() + 1).sum::<usize>() - 1)
    }

    /// Returns it as a lock would have it.
    pub fn rooted(&self) -> String {
        match self.split_start() {
            ("", rest) => rest.to_owned(),
            (".", rest) => format!("<{}>{rest}", BuiltInRoot::Work),
            ("~", rest) => format!("<{}>{rest}", BuiltInRoot::Home),
            _ => format!("<{}>/{self}", BuiltInRoot::Work),
        }
    }

    pub fn parent(&self) -> Option<Self> {
        let (start, rest) = self.split_start();
        let (folder, _) = rest.rsplit_once('/')?;
        (self.0 != "/").then(|| Self::new(start, folder))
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

    /// Returns whether `srt` takes it for a path, as it must in a list of writes.
    pub fn is_plain(&self) -> bool {
        !self.0.contains(SPECIAL)
    }

    /// Returns whether it is this folder or lies in it, wherever the file is used.
    pub fn is_in(&self, folder: &Self) -> bool {
        self.split_start().0 == folder.split_start().0 && inside(&folder.0, &self.0).is_some()
    }
}

impl std::fmt::Display for SandboxPath {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}
