//! Paths in free text: rooted to be stored, and spelled out again in another place.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::run::BuiltInRoot;
use crate::text::Word;

/// A root as it is stored. With backslashes it is text that only looks like one, and loses one of them in replay.
static ROOT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<(\\*)(work|checkout|home|tmp|venv)>").expect("it is valid"));

#[derive(Debug, Clone, Default)]
pub struct TextRoots {
    /// A root may have several folders, of which the first is the one to spell out.
    folders: Vec<(BuiltInRoot, String)>,
}

impl TextRoots {
    /// Of two roots with one folder, the earlier wins.
    pub fn new(folders: impl IntoIterator<Item = (BuiltInRoot, String)>) -> Self {
        Self { folders: folders.into_iter().filter(|(_, folder)| folder.len() > 1).collect() }
    }

    /// A prompt may hold these two as plain text, on one machine where they are roots and on another
    /// where they are not.
    pub fn with_usual_folders(&self) -> Self {
        let usual =
            [(BuiltInRoot::Tmp, "/tmp".to_owned()), (BuiltInRoot::Home, "/root".to_owned())];
        Self::new(self.folders.iter().cloned().chain(usual))
    }

    pub fn stored(&self, text: &str) -> String {
        self.replace_folders(&ROOT.replace_all(text, r"<\$1$2>"), |root| format!("<{root}>"))
    }

    /// Replaces the checkout's path where it has been made into one name, as in `-home-ci-shop`.
    pub(super) fn without_slugs(&self, mut text: String) -> String {
        for (root, folder) in &self.folders {
            if matches!(root, BuiltInRoot::Work | BuiltInRoot::Checkout) {
                let slug = folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
                text = text.replace(&format!("/{slug}"), &format!("/-<{root}>"));
            }
        }
        text
    }

    pub(super) fn spelled_out(&self, text: &str) -> String {
        let spell = |found: &Captures| {
            let folder = || self.folders.iter().find(|(root, _)| root.as_str() == &found[2]);
            match found[1].strip_prefix('\\') {
                Some(fewer) => format!("<{fewer}{}>", &found[2]),
                None => folder().map_or(&found[0], |(_, folder)| folder).to_owned(),
            }
        };
        ROOT.replace_all(text, spell).into_owned()
    }

    /// Replaces each root's folder where a path starts with it. The longest that fits wins.
    pub fn replace_folders(&self, text: &str, name: impl Fn(BuiltInRoot) -> String) -> String {
        let (mut replaced, mut done) = (String::new(), 0);
        for (at, _) in text.match_indices('/') {
            if at < done || !is_path_start(&text[..at]) {
                continue;
            }
            let fitting = self
                .folders
                .iter()
                .filter(|(_, folder)| text[at..].strip_prefix(folder).is_some_and(is_name_end));
            if let Some((root, folder)) = fitting.rev().max_by_key(|(_, folder)| folder.len()) {
                replaced.extend([&text[done..at], &name(*root)]);
                done = at + folder.len();
            }
        }
        replaced + &text[done..]
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_".contains(c)
}

/// `before` is all the text in front of a `/`. It may end in a short option, or an escaped newline.
fn is_path_start(before: &str) -> bool {
    let is_option =
        matches!(before.as_bytes(), [.., b' ', b'-', letter] if letter.is_ascii_alphabetic());
    !before.ends_with(|c| is_in_name(c) || "./~<".contains(c))
        || is_option
        || before.ends_with("file://")
        || before.ends_with("\\n")
}

/// A full stop may end a sentence.
fn is_name_end(after: &str) -> bool {
    !after.trim_start_matches('.').starts_with(is_in_name)
}
