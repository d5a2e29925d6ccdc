//! The one spelling of a path: resolved as text, then written under its root.

use std::borrow::Cow;

/// The root that stands for the agent's work directory.
pub const WORK: &str = "work";

/// A path with `//`, `/./`, `..` and a final `/` resolved, without asking any file system.
pub fn resolve(path: &str) -> Cow<'_, str> {
    let bytes = path.as_bytes();
    // Branch-free, so that the compiler checks many bytes at once; most paths are plain.
    let pairs = bytes.iter().zip(bytes.iter().skip(1));
    let odd = pairs.fold(false, |odd, (&a, &b)| odd | ((a == b'/') & ((b == b'/') | (b == b'.'))));
    if !odd && !path.starts_with('.') && !path.ends_with('/') {
        return Cow::Borrowed(path);
    }
    let absolute = path.starts_with('/');
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
            ".." if absolute => {}
            _ => names.push(name),
        }
    }
    Cow::Owned(match (absolute, names.join("/")) {
        (true, joined) => format!("/{joined}"),
        (false, joined) if joined.is_empty() => ".".to_owned(),
        (false, joined) => joined,
    })
}

/// What follows `folder` in a path that is it, or is under it: nothing, or a `/` and more.
pub fn inside<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    path.strip_prefix(folder.trim_end_matches('/'))
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A path, and then each folder above it but `/`.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    let above = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
    [path].into_iter().chain(above).filter(|folder| !folder.is_empty())
}

/// The name of the root that a spelling starts with, and the rest: empty, or starting with `/`.
pub fn split_root(spelled: &str) -> Option<(&str, &str)> {
    let (name, rest) = spelled.strip_prefix('<')?.split_once('>')?;
    (rest.is_empty() || rest.starts_with('/')).then_some((name, rest))
}

/// The named folders of one run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roots {
    /// Each name with its folder, which has no final `/`. The longest folder comes first.
    roots: Vec<(String, String)>,
}

impl Roots {
    pub fn new(roots: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut roots: Vec<_> = roots.into_iter().collect();
        roots.sort_by(|(a, _), (b, _)| (a != WORK, a).cmp(&(b != WORK, b)));
        Self::ranked(roots)
    }

    /// Of two names for one folder, the earlier wins.
    pub fn ranked(roots: impl IntoIterator<Item = (String, String)>) -> Self {
        let folder = |prefix: &str| resolve(prefix).trim_end_matches('/').to_owned();
        let mut roots: Vec<_> =
            roots.into_iter().map(|(name, prefix)| (name, folder(&prefix))).collect();
        roots.sort_by_key(|(_, folder)| std::cmp::Reverse(folder.len()));
        roots.dedup();
        Self { roots }
    }

    /// Each root's name and folder.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.roots.iter().map(|(name, folder)| (&name[..], &folder[..]))
    }

    /// A resolved path under each root that holds it, the longest root first, with that root's folder.
    pub fn spell_under_each<'a>(
        &'a self,
        path: &'a str,
    ) -> impl Iterator<Item = (String, &'a str)> {
        let absolute = self.iter().filter(move |_| path.starts_with('/'));
        absolute.filter_map(move |(name, folder)| {
            Some((format!("<{name}>{}", inside(folder, path)?), folder))
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.roots.iter().any(|(known, _)| known == name)
    }

    /// A raw path's one spelling.
    ///
    /// Only a rooted path starts with `<`; a raw one that does is written `./<...`.
    pub fn spell(&self, raw: &str) -> String {
        let path = resolve(raw);
        let mut absolute = self.iter().filter(|_| path.starts_with('/'));
        match absolute.find_map(|(name, folder)| Some((name, inside(folder, &path)?))) {
            Some((name, "/")) => ["<", name, ">"].concat(),
            Some((name, rest)) => ["<", name, ">", rest].concat(),
            None if path.starts_with('<') => ["./", &path].concat(),
            None => path.into_owned(),
        }
    }

    /// The absolute path behind a rooted spelling.
    pub fn unroot(&self, spelled: &str) -> Option<String> {
        let (name, rest) = split_root(spelled)?;
        let (_, folder) = self.roots.iter().find(|(known, _)| known == name)?;
        Some(if folder.is_empty() && rest.is_empty() {
            "/".to_owned()
        } else {
            format!("{folder}{rest}")
        })
    }

    /// The same, or the spelling itself if it has no known root.
    pub fn unrooted(&self, spelled: &str) -> String {
        self.unroot(spelled).unwrap_or_else(|| spelled.to_owned())
    }
}

pub fn short_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `pip3.12` is `pip`, and `libc.so.6` is `libc.so`.
pub fn without_version(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_and_slashes_resolve_as_text() {
        let cases = [
            ("/a//b/./c/", "/a/b/c"),
            ("/a/b/../../../etc", "/etc"),
            ("a/../../b", "../b"),
            ("./.env", ".env"),
            ("/a/..b/...", "/a/..b/..."),
            ("a/..", "."),
            ("//", "/"),
        ];
        for (raw, resolved) in cases {
            assert_eq!(resolve(raw), resolved);
        }
    }

    #[test]
    fn the_longest_root_wins_and_only_whole_names_match() {
        let pair = |name: &str, prefix: &str| (name.to_owned(), prefix.to_owned());
        let roots = Roots::new([pair("run", "/r/"), pair("work", "/r//w/")]);
        let cases = [
            ("/r/w/a", "<work>/a"),
            ("/r/w/", "<work>"),
            ("/r/w2/a", "<run>/w2/a"),
            ("/r/w/../../etc/passwd", "/etc/passwd"),
            ("<work>/a", "./<work>/a"),
            ("x/../<work>/a", "./<work>/a"),
        ];
        for (raw, spelled) in cases {
            assert_eq!(roots.spell(raw), spelled);
        }
        assert_eq!(roots.unroot("<work>/a").as_deref(), Some("/r/w/a"));
        assert_eq!(roots.unroot("./<work>/a"), None);
    }
}
