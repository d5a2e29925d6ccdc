//! Turns a value of a request into [`Content`], without what does not count.

use jiff::Timestamp;
use regex::Regex;

use super::content::{Content, Leeway, WORD, add_lines, short_digest};
use super::roots::TextRoots;
use super::threads::Threads;
use super::vault::Vault;
use super::{clock, coding_agents, gate_files};
use crate::json::Verbatim;
use crate::model::sort_keys;

pub struct Scrubber {
    pub vault: Vault,
    pub threads: Threads,
    roots: TextRoots,
    ignore: Vec<Regex>,
    now: fn() -> Timestamp,
}

impl Scrubber {
    pub fn new(vault: Vault, roots: &TextRoots, ignore: &[String], now: fn() -> Timestamp) -> Self {
        clock::compile();
        coding_agents::compile();
        std::sync::LazyLock::force(&WORD);
        let ignore = ignore.iter().map(|it| Regex::new(it).expect("each pattern was checked"));
        let (roots, threads) = (roots.with_usual_folders(), Threads::default());
        Self { vault, threads, roots, ignore: ignore.collect(), now }
    }

    /// `key` is the name that the values stand under, if they have one.
    pub fn content(&mut self, key: &str, values: Vec<Verbatim>, leeway: Leeway) -> Content {
        let (mut lines, mut exact, now) = (Vec::new(), String::new(), (self.now)());
        for mut value in values {
            sort_keys(&mut value);
            if leeway.is_for_text() {
                gate_files::remove_from_lists(&mut value);
            }
            add_lines(&value, "", &mut lines, &mut |path, text| {
                let key =
                    if path.is_empty() { key } else { path.rsplit('.').next().unwrap_or(path) };
                let is_prose = leeway == Leeway::None
                    && path.trim_start_matches("namespace.") == "description";
                let leeway = if is_prose { Leeway::Prose } else { leeway };
                let text = self.placeless(key, text, leeway);
                exact.extend([&text, "\0"]);
                match leeway {
                    Leeway::None => text,
                    Leeway::Data => clock::off_the_clock(&text, now).into_owned(),
                    Leeway::Prose => clock::undated(&text).into_owned(),
                    Leeway::Result => clock::untimed(&clock::undated(&text)).into_owned(),
                }
            });
        }
        Content::new(lines, leeway, short_digest(exact.as_bytes()), now)
    }

    /// Returns the text of an entry as it would be on any machine, under any secrets and ids.
    fn placeless(&mut self, key: &str, text: &str, leeway: Leeway) -> String {
        let mut text = self.vault.masked(key, &self.threads.without_ids(key, text));
        if leeway != Leeway::None {
            text = coding_agents::without_surroundings(&text).into_owned();
        }
        for regex in &self.ignore {
            // A pattern may also pick a value by its name, as `seed: [0-9]+` does.
            let is_picked_by_name = !key.is_empty() && !regex.is_match(&text);
            if is_picked_by_name && regex.is_match(&format!("{key}: {text}")) {
                text = format!("{key}: {text}");
            }
            text = regex.replace_all(&text, "…").into_owned();
        }
        if leeway == Leeway::None {
            return text;
        }
        text = self.roots.stored(&text);
        if leeway == Leeway::Prose {
            text = coding_agents::without_state_of_the_checkout(&text).into_owned();
        }
        if leeway.is_for_text() {
            text = gate_files::without_gate_files(&self.roots.without_slugs(text)).into_owned();
        }
        text
    }
}
