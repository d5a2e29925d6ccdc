//! Writes a command down for a shell, with a variable in the place of each secret.

use std::collections::{BTreeMap, BTreeSet};

use super::Secrets;
use super::find::{self, Found};

pub struct ShellLine {
    pub text: String,
    /// The variables that it needs.
    pub variables: BTreeSet<String>,
}

impl ShellLine {
    /// A secret that `environment` holds keeps its variable, and any other gets one that is free
    /// there.
    pub fn of(words: &[String], environment: &BTreeMap<String, String>) -> Self {
        let mask = Secrets::of(environment, words).mask();
        let mut taken = environment.clone();
        let mut variables = BTreeSet::new();
        let mut written = Vec::new();
        for (word, found) in words.iter().zip(find::in_command(words)) {
            let (mut text, mut done) = (String::new(), 0);
            for Found { span, name } in mask.find(word, found) {
                let variable = variable_for(&word[span.clone()], &name, &mut taken);
                if done < span.start {
                    text += &quote(&word[done..span.start]);
                }
                text += &format!("\"${variable}\"");
                variables.insert(variable);
                done = span.end;
            }
            if done < word.len() || word.is_empty() {
                text += &quote(&word[done..]);
            }
            written.push(text);
        }
        Self { text: written.join(" "), variables }
    }
}

fn variable_for(value: &str, name: &str, taken: &mut BTreeMap<String, String>) -> String {
    let name = if find::is_a_variable_name(name) { name } else { "SECRET" };
    let variable =
        find::first_free_name(name, |name| taken.get(name).is_none_or(|held| held.trim() == value));
    taken.insert(variable.clone(), value.to_owned());
    variable
}

fn quote(text: &str) -> String {
    shlex::try_quote(text).expect("an argument cannot hold a NUL").into_owned()
}
