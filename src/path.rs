//! Paths as text. Nothing here asks a file system.

use std::borrow::Cow;

/// Returns a path with `//`, `/./`, `..` and a final `/` resolved, without asking any file system.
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

/// Returns what follows `folder` in a path that is it, or is under it: nothing, or a `/` and more.
pub fn inside<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    path.strip_prefix(folder.trim_end_matches('/'))
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Returns a path, and then each folder above it but `/`.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    let above = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
    [path].into_iter().chain(above).filter(|folder| !folder.is_empty())
}

/// Returns the folder that an absolute path is in.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map(|(folder, _)| folder).filter(|it| !it.is_empty()).unwrap_or("/")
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
}
