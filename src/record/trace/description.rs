//! The digest of what an MCP server says of a tool. Locks hold it, so it must not change lightly.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::cassette::TextRoots;
use crate::cassette::clock::{UUID, any_of, full_dates, time_of_day};
use crate::digest::Digest;
use crate::secret::Secrets;

static DATED: LazyLock<Regex> = LazyLock::new(|| {
    // The last is seconds or milliseconds since 1970.
    let times =
        [time_of_day("[0-9]{1,2}:[0-9]{2}"), r"1[6-9][0-9]{8}(?:[0-9]{3}|\.[0-9]+)?".into()];
    any_of([UUID.to_owned()].into_iter().chain(full_dates()).chain(times))
});
static LONG_WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("<dir>/tmp[.\\w]{6,}|[0-9A-Za-z]{8,}").expect("it is valid"));

/// Roots, dates, generated ids and blank lines do not count.
pub fn description_digest(description: &str, roots: &TextRoots) -> String {
    let text = Secrets::default().mask().apply(description).into_owned();
    let text = roots.with_usual_folders().replace_folders(&text, |_| "<dir>".to_owned());
    let text = DATED.replace_all(&text, "…");
    let text = LONG_WORD.replace_all(&text, |word: &Captures| {
        if is_generated(&word[0]) { "…" } else { &word[0] }.to_owned()
    });
    let lines = Vec::from_iter(text.lines().map(str::trim_end).filter(|line| !line.is_empty()));
    Digest::of(lines.join("\n").as_bytes()).hex(8)
}

/// Returns whether it is a temporary folder's name, hex digits, or a long jumble of letters and
/// digits. A name such as `Ec2InstanceListerReadOnly` is made of words, and so is none.
fn is_generated(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_mixed = digits > 0 && digits < word.len();
    let syllables = word.split(|c: char| !c.is_ascii_lowercase()).filter(|run| run.len() >= 3);
    let is_made_of_words = syllables.map(str::len).sum::<usize>() * 5 >= word.len() * 3;
    word.starts_with('<') || (is_mixed && (is_hex || (word.len() >= 20 && !is_made_of_words)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generated_id_does_not_count_and_a_long_name_does() {
        let digest = |text: &str| description_digest(text, &TextRoots::default());
        assert_eq!(
            digest("In 3910516e, xK3m9QpZ7rT2vB8nL4wY"),
            digest("In f95c0a7b, Hd82JsQ0pLx71MzR5tEu")
        );
        assert_ne!(digest("As Ec2InstanceListerReadOnly"), digest("As Ec2InstanceTerminatorAdmin"));
    }
}
