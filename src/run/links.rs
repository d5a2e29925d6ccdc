//! The symbolic links of a run's surroundings, which give one file several equal spellings.

use std::collections::{BTreeMap, BTreeSet};

use crate::path::{ancestors, inside};

/// Links can lead in circles, or fan out.
const MAX_SPELLINGS: usize = 32;

#[derive(Debug, Clone, Default)]
pub struct Links {
    /// The links to each real path.
    by_target: BTreeMap<String, BTreeSet<String>>,
}

impl Links {
    pub fn add(&mut self, path: &str, target: &str) {
        self.by_target.entry(target.to_owned()).or_default().insert(path.to_owned());
    }

    /// Returns each link's path and target.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.by_target
            .iter()
            .flat_map(|(target, paths)| paths.iter().map(move |path| (&path[..], &target[..])))
    }

    /// Returns a real path, and then each way to it through links.
    pub fn spellings(&self, real: &str) -> Vec<String> {
        let mut spellings = vec![real.to_owned()];
        let mut next = 0;
        while let Some(known) = spellings.get(next).cloned() {
            for folder in ancestors(&known) {
                for link in self.by_target.get(folder).into_iter().flatten() {
                    let spelling = format!("{link}{}", &known[folder.len()..]);
                    if spellings.len() < MAX_SPELLINGS && !spellings.contains(&spelling) {
                        spellings.push(spelling);
                    }
                }
            }
            next += 1;
        }
        spellings
    }

    /// Returns where a path leads, as far as these links tell.
    pub fn follow(&self, path: &str) -> String {
        let step = |path: &String| {
            self.iter().find_map(|(link, target)| Some(format!("{target}{}", inside(link, path)?)))
        };
        std::iter::successors(Some(path.to_owned()), step)
            .take(MAX_SPELLINGS)
            .last()
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_spelled_through_each_link_on_the_way() {
        let mut links = Links::default();
        links.add("/bin", "/usr/bin");
        links.add("/usr/bin/sh", "/usr/bin/dash");
        assert_eq!(
            links.spellings("/usr/bin/dash"),
            ["/usr/bin/dash", "/usr/bin/sh", "/bin/dash", "/bin/sh"]
        );
        assert_eq!(links.spellings("/usr/binary"), ["/usr/binary"]);
        assert_eq!(links.follow("/bin/sh"), "/usr/bin/dash");
        links.add("/usr/bin/X11", "/usr/bin");
        assert_eq!(links.spellings("/usr/bin/ls").len(), MAX_SPELLINGS);
    }
}
