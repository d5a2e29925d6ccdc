//! The spellings of an act's value: the one that is compared, and those that rules see.

use super::{Act, BuiltInRoot, CheckoutName, Links, Roots, Trace, parse_endpoint, split_root};
use crate::kind::Syntax;
use crate::text::Word;

#[derive(Debug)]
pub struct Speller {
    /// From flags, the config and the bundle.
    pub declared: Roots,
    /// Those, and the built-in roots that they leave free.
    pub all: Roots,
    pub checkout_name: CheckoutName,
    links: Links,
}

impl Speller {
    pub fn new(declared: Roots, trace: &Trace) -> Self {
        let links = trace.links.clone();
        let both_ways = declared.iter().flat_map(|(name, folder)| {
            // A trace has real paths, and a root may be declared through a link.
            [folder.to_owned(), links.follow(folder)].map(|folder| (name.to_owned(), folder + "/"))
        });
        let built_in =
            trace.start.roots.iter().map(|(root, folder)| (root.to_string(), folder.clone()));
        // A folder that is declared under another name keeps that name.
        let all = Roots::ranked(both_ways.chain(built_in.filter(|(name, _)| !declared.has(name))));
        Self { declared, checkout_name: CheckoutName::of(&all), all, links }
    }

    /// Returns the one spelling of an act that is not yet spelled.
    pub fn spell(&self, act: &Act) -> String {
        match (act.kind.syntax(), act.record()) {
            (syntax, Some(record)) if syntax.is_path() => {
                self.spell_real(&record.value, record.known_as.as_deref())
            }
            (syntax, None) if syntax.is_path() => self.declared.spell(&act.value),
            (syntax, record) => {
                let value = record.map_or(&*act.value, |record| {
                    record.known_as.as_ref().unwrap_or(&record.value)
                });
                let is_an_address = matches!(syntax, Syntax::Endpoint | Syntax::Listener);
                let address = if is_an_address { parse_endpoint(value) } else { None };
                address.map_or_else(|| value.to_owned(), |address| address.to_string())
            }
        }
    }

    /// Returns the one spelling of a real path. A program may be known by another.
    pub fn spell_real(&self, real: &str, known_as: Option<&str>) -> String {
        let is_on_path = |path: &&str| split_root(path).is_some();
        match known_as {
            Some(path) if is_on_path(&path) && !self.declared.has(BuiltInRoot::Bin.as_str()) => {
                path.to_owned()
            }
            _ if real.starts_with('@') => real.to_owned(),
            _ => self.all.spell(known_as.filter(|path| !is_on_path(path)).unwrap_or(real)),
        }
    }

    /// Returns the other spellings that mean the very same thing: its address, or its real path
    /// through the links of the surroundings, with the built-in roots and without, or with a mark
    /// for the checkout's name. An `allow` may use any.
    pub fn synonyms(&self, act: &Act) -> Vec<String> {
        let Some(record) = act.record() else {
            let path = || self.declared.unrooted(&act.value);
            let has_more_roots = act.kind.is_path() && self.all != self.declared;
            return Vec::from_iter(has_more_roots.then(|| self.spell_real(&path(), None)));
        };
        let mut spellings = Vec::from_iter(record.address.clone());
        if !act.kind.is_path() {
            spellings.push(record.value.clone());
        }
        if act.kind.is_path() {
            let by_name = record.known_as.iter().filter(|path| path.starts_with('/')).cloned();
            for path in self.links.spellings(&record.value).into_iter().chain(by_name) {
                let rooted: Vec<_> = self.all.spell_under_each(&path).collect();
                let innermost = rooted.iter().take_while(|(_, folder)| *folder == rooted[0].1);
                spellings.extend(innermost.map(|(spelling, _)| spelling.clone()));
                spellings.push(self.declared.spell(&path));
            }
            spellings.extend(self.checkout_name.spellings(&act.value));
        }
        spellings.dedup();
        spellings.retain(|spelling| *spelling != *act.value);
        spellings
    }

    /// Returns every other name that an act went by, under every root. A `never` sees them all.
    pub fn aliases(&self, act: &Act) -> Vec<String> {
        let Some(record) = act.record() else { return Vec::new() };
        if !act.kind.is_path() {
            return record.names().chain(&record.address).cloned().collect();
        }
        let mut spellings = Vec::new();
        for path in
            record.names().chain(&record.known_as).flat_map(|path| self.links.spellings(path))
        {
            spellings.extend(self.all.spell_under_each(&path).map(|(spelling, _)| spelling));
            spellings.push(path);
        }
        spellings.extend(self.checkout_name.spellings(&act.value));
        spellings.sort_unstable();
        spellings.dedup();
        spellings
    }
}
