//! The named folders of a run, under which each path has its one spelling.

use crate::path::{inside, resolve};

/// The root that stands for the agent's work directory.
pub const WORK: &str = "work";

/// Returns the name of the root that a spelling starts with, and the rest: empty, or starting with
/// `/`.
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

    /// Returns each root's name and folder.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.roots.iter().map(|(name, folder)| (&name[..], &folder[..]))
    }

    /// Returns a resolved path under each root that holds it, the longest root first, with that
    /// root's folder.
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

    /// Returns a raw path's one spelling.
    ///
    /// Only a rooted path starts with `<`; a raw one that does is written `./<...`.
    pub fn spell(&self, raw: &str) -> String {
        let path = resolve(raw);
        let mut holding = self.iter().filter_map(|(name, it)| Some((name, inside(it, &path)?)));
        match if path.starts_with('/') { holding.next() } else { None } {
            Some((name, "/")) => ["<", name, ">"].concat(),
            Some((name, rest)) => ["<", name, ">", rest].concat(),
            None if path.starts_with('<') => ["./", &path].concat(),
            None => path.into_owned(),
        }
    }

    /// Returns the absolute path behind a rooted spelling.
    pub fn unroot(&self, spelled: &str) -> Option<String> {
        let (name, rest) = split_root(spelled)?;
        let (_, folder) = self.roots.iter().find(|(known, _)| known == name)?;
        Some(if folder.is_empty() && rest.is_empty() {
            "/".to_owned()
        } else {
            format!("{folder}{rest}")
        })
    }

    /// Returns the same, or the spelling itself if it has no known root.
    pub fn unrooted(&self, spelled: &str) -> String {
        self.unroot(spelled).unwrap_or_else(|| spelled.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
