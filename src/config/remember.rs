//! Adds to a scenario what its new cassette was recorded with.

use toml_edit::{Array, DocumentMut, value};

use super::name_list::ListedName;
use super::run_options::RunOptions;

/// Returns a config's text with the `cassette`, `store` and `pass_through` of these options in a
/// scenario. Returns `None` if it has them all, or lacks the scenario.
pub fn with_remembered(text: &str, scenario: &str, options: &RunOptions) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let unchanged = document.to_string();
    let table = document.get_mut("scenario")?.get_mut(scenario)?.as_table_like_mut()?;
    if let (Some(path), false) = (&options.cassette, table.contains_key("cassette")) {
        table.insert("cassette", value(path.as_str()));
    }
    for (key, names) in [("store", &options.store), ("pass_through", &options.pass_through)] {
        for ListedName(name) in names {
            let list = table.entry(key).or_insert(value(Array::new())).as_array_mut()?;
            if !list.iter().any(|listed| listed.as_str() == Some(name)) {
                list.push(name);
            }
        }
    }
    let changed = Some(document.to_string()).filter(|changed| *changed != unchanged)?;
    Some(if text.contains("\r\n") {
        changed.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        changed
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_lacking_is_added_and_the_rest_stays_as_it_was_written() {
        let names = |names: &[&str]| names.iter().map(|it| ListedName((*it).to_owned())).collect();
        let options = RunOptions {
            store: names(&["a", "b"]),
            pass_through: names(&["c"]),
            ..Default::default()
        };
        let text = "# Ours\r\n[scenario.s]\r\nstore = ['a'] # Public\r\n\r\n[scenario.t]\r\n";
        let changed = with_remembered(text, "s", &options).unwrap();
        let expected = "store = ['a', \"b\"] # Public\r\npass_through = [\"c\"]";
        assert_eq!(changed, text.replace("store = ['a'] # Public", expected));
        assert_eq!(with_remembered(&changed, "s", &options), None);
    }
}
