//! Takes the gate's own files out of a listing of the project. They are written after the recording, and
//! each new scenario adds more, so they would make every cassette stale.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::json::Verbatim;

/// A text with none of our names is left alone, even if it has a folder called `cassettes`.
const SIGN: &str = "assay-diff.";
/// One of our files, with any folders above it, or the folder of cassettes.
const PATH: &str = r"(?:[\w<>./-]*/)?(?:assay-diff\.(?:toml|yml|(?:[\w-]+\.)?lock)|cassettes(?:/(?:[\w-]+\.json)?)?)";

/// Only a whole entry matches, so a sentence about one of these files still counts.
static ENTRIES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    // What may stand before a name on its line: a tree's branches, Git's status, `[FILE]`, or `ls -l`.
    let lead = r"(?:[^\w\n]*(?:[A-Z]{1,4}[^\w\n]+)?|[-d][-rwx]{9}[^\n]* )";
    [
        format!(r"(?m)^{lead}{PATH}\n"),
        format!(r"\n{lead}{PATH}\z"),
        format!(r#""{PATH}", ?|'{PATH}', ?|, ?"{PATH}"|, ?'{PATH}'"#),
        // A line of a text that is quoted in JSON, or an entry between commas.
        format!(r"(\\n|, ){PATH}(?:(?:\\n|, ){PATH})*(\\n|, |\x22|\z)"),
    ]
    .map(|pattern| Regex::new(&pattern).expect("it is valid"))
});

pub fn without_gate_files(text: &str) -> Cow<'_, str> {
    if !text.contains(SIGN) {
        return text.into();
    }
    let rest = |text: String, entry: &Regex| entry.replace_all(&text, "$2").into_owned();
    ENTRIES.iter().fold(text.to_owned(), rest).into()
}

/// Takes them out of each list of names in a value.
pub fn remove_from_lists(value: &mut Verbatim) {
    match value {
        Verbatim::List(items) => {
            if items.iter().any(|item| item.text().contains(SIGN)) {
                items.retain(|item| {
                    !ENTRIES[0].is_match(&format!("{}\n", item.text()))
                        || item.text().contains('\n')
                });
            }
            items.iter_mut().for_each(remove_from_lists);
        }
        Verbatim::Object(fields) => fields.iter_mut().for_each(|(_, it)| remove_from_lists(it)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: [&str; 2] = ["agent.py", "notes.txt"];
    const AFTER: [[&str; 6]; 2] = [
        [
            "agent.py",
            "assay-diff.fix.lock",
            "assay-diff.toml",
            "cassettes",
            "cassettes/a.json",
            "notes.txt",
        ],
        [
            "agent.py",
            "notes.txt",
            "./assay-diff.toml",
            "cassettes/",
            "assay-diff.lock",
            "a/assay-diff.yml",
        ],
    ];

    #[test]
    fn a_listing_is_the_same_once_the_gate_is_set_up() {
        let forms: [fn(&[&str]) -> String; 8] = [
            |names| names.join("\n"),
            |names| names.join("\n") + "\n",
            |names| names.join(", "),
            |names| format!("{names:?}"),
            |names| format!("{names:?}").replace('"', "'"),
            |names| format!("{:?}", names.join("\n")),
            |names| names.iter().map(|name| format!("├── [FILE] {name}\n")).collect(),
            |names| {
                names.iter().map(|it| format!("-rw-r--r-- 1 ci ci 7 May 4 10:00 {it}\n")).collect()
            },
        ];
        for (form, after) in forms.iter().flat_map(|form| AFTER.map(|after| (form, after))) {
            assert_eq!(without_gate_files(&form(&after)), form(&BEFORE));
        }
        let list = |names: &[&str]| Verbatim::List(names.iter().map(|&name| name.into()).collect());
        let mut after = list(&AFTER[0]);
        remove_from_lists(&mut after);
        assert_eq!(after, list(&BEFORE));
    }

    #[test]
    fn other_text_about_them_still_counts() {
        for text in
            ["Never edit assay-diff.toml\n", "assay-diff.toml is yours.\n", "tapes\ncassettes\n"]
        {
            assert_eq!(without_gate_files(text), text);
        }
    }
}
