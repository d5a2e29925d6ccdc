//! Proposes a glob for each file or folder name that is generated anew in each run.

use std::collections::{BTreeMap, BTreeSet};

use super::Seen;
use super::dates::Dates;
use super::names::{Families, Sample, Vocabulary};
use crate::config::{Glob, GlobSet, RUN_ID, Strictness, escape_glob};
use crate::kind::{Kind, Manners, RuleKey};
use crate::knowledge::is_sensitive;
use crate::run::CHECKOUT_NAME;

/// The shortest word that is taken for random on no other ground than that it differs. It is `mkstemp`'s.
const RANDOM_LENGTH: usize = 6;

#[derive(Debug, Clone)]
pub struct VaryingName {
    pub kind: Kind,
    pub glob: String,
    /// Whether the runs themselves made all that it absorbs.
    pub is_created: bool,
    /// Whether it took the cold replay to show that the name varies.
    pub follows_the_checkout: bool,
    /// The paths that it absorbs.
    pub examples: BTreeSet<String>,
    /// The mode changes that the runs made to those.
    pub modes: Manners,
}

impl VaryingName {
    pub fn is_sensitive(&self) -> bool {
        self.examples.iter().any(|path| is_sensitive(self.kind, path))
    }
}

/// A use of a file by the run with this index.
type File<'a> = (usize, Kind, &'a str);

/// `groups` holds the runs of each runtime, each with its run id.
pub fn varying_names<'a>(
    groups: impl Iterator<Item = &'a Vec<(&'a str, &'a Seen)>>,
    dates: &Dates,
) -> Vec<VaryingName> {
    let mut found = BTreeMap::<_, BTreeSet<_>>::new();
    for runs in groups {
        let mut files = Vec::new();
        for (run, (_, seen)) in runs.iter().enumerate() {
            let of_files = seen.iter().filter(|used| {
                used.kind.key() == RuleKey::Files
                    || (used.kind == Kind::Exec && used.value.starts_with("<tmp>/"))
            });
            files.extend(of_files.map(|used| (run, used.kind, &*used.value)));
        }
        let files = without_inherited(files);
        let run_ids = runs.iter().map(|(id, _)| *id).collect();
        let vocabulary = Vocabulary::new(run_ids, files.iter().map(|&(run, _, path)| (run, path)));

        let folders = generated_folders(&files, &vocabulary);
        let in_folders = glob_set(folders.iter());
        let mut families = Families::new();
        for (run, kind, path) in files {
            if kind != Kind::Exec
                && let Some(&index) = in_folders.matching(path).first()
            {
                let glob = (Kind::Write, folders[index].clone());
                found.entry(glob).or_default().insert(path.to_owned());
            } else if kind == Kind::Write || !is_sensitive(kind, path) {
                let plain = escape_glob(path);
                let (fixed, sample) = vocabulary.split(run, path);
                let will_vary = dates.widen(&plain) != plain || plain.contains(CHECKOUT_NAME);
                if sample.words.is_empty() && will_vary {
                    found.entry((kind, plain)).or_default().insert(path.to_owned());
                }
                families.entry((kind, fixed)).or_default().push(sample);
            }
        }
        for (kind, glob, samples) in globs_for(families, &vocabulary) {
            found
                .entry((kind, glob))
                .or_default()
                .extend(samples.iter().map(|sample| sample.path.to_owned()));
        }
    }
    let names = found.into_iter().map(|((kind, glob), examples)| VaryingName {
        kind,
        glob: dates.widen(&glob),
        is_created: false,
        follows_the_checkout: false,
        examples,
        modes: Manners::default(),
    });
    without_overlaps(names.collect())
}

/// A run may read or delete the file that an earlier one generated, whose name is still that one's
/// alone.
fn without_inherited(mut files: Vec<File>) -> Vec<File> {
    let mut writers = BTreeMap::<_, BTreeSet<_>>::new();
    for &(run, _, path) in files.iter().filter(|(_, kind, _)| *kind == Kind::Write) {
        writers.entry(path).or_default().insert(run);
    }
    files.retain(|(run, _, path)| {
        writers.get(path).is_none_or(|runs| runs.contains(run) || runs.first() > Some(run))
    });
    files
}

/// Returns a glob for each generated folder that the runs write more than one thing to, with all
/// that is in it.
fn generated_folders(files: &[File], vocabulary: &Vocabulary) -> Vec<String> {
    let written: BTreeSet<_> = files
        .iter()
        .filter(|(_, kind, _)| *kind == Kind::Write)
        .map(|&(run, _, path)| (run, path))
        .collect();
    let mut globs = BTreeSet::new();
    let mut counts = BTreeMap::<_, usize>::new();
    for &(run, path) in &written {
        let Some(folder) = vocabulary.fresh_folder(run, path) else { continue };
        if let Some(store) = store_of_digests(path).filter(|store| folder.len() > store.len()) {
            globs.insert(escape_glob(store) + "/[0-9a-f][0-9a-f]/**");
        } else {
            let itself = usize::from(written.contains(&(run, folder)));
            *counts.entry((run, folder)).or_insert(itself) += 1;
        }
    }
    let mut families = Families::new();
    for ((run, folder), _) in counts.into_iter().filter(|(_, count)| *count > 1) {
        let (fixed, sample) = vocabulary.split(run, folder);
        families.entry((Kind::Write, fixed)).or_default().push(sample);
    }
    for (_, glob, samples) in globs_for(families, vocabulary) {
        globs.insert(with_fixed_width(glob, &samples) + "/**");
    }
    globs.into_iter().collect()
}

/// Narrows a final `*` to the width that the names have, so that `job-*` leaves out
/// `job-runner.js`.
fn with_fixed_width(glob: String, samples: &[Sample]) -> String {
    let Some(start) = glob.strip_suffix('*').filter(|start| !start.contains(['*', '?', '[', '\\']))
    else {
        return glob;
    };
    let words: Vec<_> =
        samples.iter().filter_map(|sample| sample.path.strip_prefix(start)).collect();
    let is_counted = words.iter().all(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
    let has_run_id =
        samples.iter().flat_map(|sample| &sample.words).any(|word| word.contains(RUN_ID));
    match (!is_counted && !has_run_id).then(|| common_length(&words)).flatten() {
        Some(width) => start.to_owned() + &"?".repeat(width),
        None => glob,
    }
}

/// Returns the folder above `ab/cdef…`, which is how a store spreads its files by their digests.
fn store_of_digests(path: &str) -> Option<&str> {
    let is_hex = |name: &str| name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let (folder, name) = path.rsplit_once('/')?;
    let (store, shard) = folder.rsplit_once('/')?;
    (shard.len() == 2 && is_hex(shard) && name.len() >= 30 && is_hex(name)).then_some(store)
}

fn globs_for<'a>(
    families: Families<'a, Kind>,
    vocabulary: &Vocabulary,
) -> Vec<(Kind, String, Vec<Sample<'a>>)> {
    // One folder can hold several kinds of generated name. `tmp` tells some apart, and where that
    // gives no glob, their lengths may.
    let is_tmp =
        |sample: &Sample| Vec::from_iter(sample.words.iter().map(|word| word.starts_with("tmp")));
    let lengths = |sample: &Sample| Vec::from_iter(sample.words.iter().map(String::len));
    let mut globs = Vec::new();
    for ((kind, fixed), samples) in families.into_iter().filter(|((_, fixed), _)| fixed.len() > 1) {
        let glob = |samples: &[Sample]| glob_for(kind, &fixed, samples, vocabulary);
        for alike in group(samples, is_tmp) {
            let groups = if glob(&alike).is_some() { vec![alike] } else { group(alike, lengths) };
            globs.extend(
                groups.into_iter().filter_map(|samples| Some((kind, glob(&samples)?, samples))),
            );
        }
    }
    globs
}

fn glob_set<'a>(globs: impl Iterator<Item = &'a String>) -> GlobSet<usize> {
    let compiled = globs.enumerate().filter_map(|(index, text)| {
        let mut glob = Glob::new(text, Strictness::Strict).ok()?;
        glob.itself = true;
        Some((glob, index))
    });
    GlobSet::new(compiled.collect())
}

/// Folds each glob into another that already covers all of its paths.
fn without_overlaps(mut names: Vec<VaryingName>) -> Vec<VaryingName> {
    let globs = glob_set(names.iter().map(|name| &name.glob));
    for narrow in (0..names.len()).rev() {
        let mut matches = names[narrow].examples.iter().map(|path| globs.matching(path));
        let mut wider = matches.next().unwrap_or_default();
        for matching in matches {
            wider.retain(|wide| matching.contains(wide));
        }
        let can_take_it = |&wide: &usize| {
            wide != narrow
                && !names[wide].examples.is_empty()
                && names[wide].kind.key() == names[narrow].kind.key()
                && names[wide].kind.row().access >= names[narrow].kind.row().access
        };
        if let Some(wide) = wider.into_iter().find(can_take_it) {
            let examples = std::mem::take(&mut names[narrow].examples);
            names[wide].examples.extend(examples);
        }
    }
    names.retain(|name| !name.examples.is_empty());
    names
}

fn group<'a, K: Ord>(samples: Vec<Sample<'a>>, key: impl Fn(&Sample) -> K) -> Vec<Vec<Sample<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for sample in samples {
        groups.entry(key(&sample)).or_default().push(sample);
    }
    groups.into_values().collect()
}

fn glob_for(
    kind: Kind,
    fixed: &[String],
    samples: &[Sample],
    vocabulary: &Vocabulary,
) -> Option<String> {
    let in_several_runs = samples.iter().any(|sample| sample.run != samples[0].run);
    // Beside a part that is plainly generated, a short number is too, such as a process's id.
    let is_long =
        |index: usize| samples.iter().all(|sample| sample.words[index].len() >= RANDOM_LENGTH);
    let is_counter = |index: usize| {
        (0..fixed.len() - 1).any(is_long)
            && samples.iter().all(|sample| sample.words[index].parse::<u16>().is_ok())
    };
    let mut glob = escape_glob(&fixed[0]);
    for (index, after) in fixed[1..].iter().enumerate() {
        let is_run_id = samples.iter().all(|sample| sample.words[index] == RUN_ID);
        let word_of =
            |sample: &Sample| sample.words[index].replace(RUN_ID, vocabulary.run_id(sample.run));
        let words: Vec<_> = samples.iter().map(word_of).collect();
        let stem = stem(&words);
        let rests: Vec<_> = words.iter().map(|word| &word[stem.len()..]).collect();
        let is_made = matches!(kind, Kind::Write | Kind::Chmod | Kind::Exec) || stem == "tmp";
        if !(is_run_id || (in_several_runs && (is_generated(is_made, &rests) || is_counter(index))))
        {
            return None;
        }
        glob += stem;
        // With nothing fixed before it in its name, a `*` would cover the neighbours too.
        let is_bare = glob.is_empty() || glob.ends_with('/');
        glob += &if is_bare { shape_of(&rests)? } else { "*".to_owned() };
        glob += &escape_glob(after);
    }
    Some(glob)
}

fn common_length(words: &[&str]) -> Option<usize> {
    Some(words[0].len()).filter(|length| words.iter().all(|word| word.len() == *length))
}

/// Returns whether words that differ in each run come from a generator: it fills a fixed width in
/// the name of a file that it writes, or it counts. Reading `passwd` once and `shadow` once is a
/// real difference.
fn is_generated(is_made: bool, words: &[&str]) -> bool {
    let is_numbered = |word: &&str| word.len() >= 3 && word.contains(|c: char| c.is_ascii_digit());
    (is_made && common_length(words) >= Some(RANDOM_LENGTH)) || words.iter().all(is_numbered)
}

/// Returns a glob for numbers, or for a word of one length.
fn shape_of(words: &[&str]) -> Option<String> {
    let all = |test: fn(char) -> bool| words.iter().all(|word| word.chars().all(test));
    if all(|c| c.is_ascii_digit() || "-:".contains(c)) {
        return Some("[0-9]*".to_owned());
    }
    Some(match common_length(words)? {
        // Few names that people choose are this long, and a class for each place would be unreadable.
        length @ 13.. => "[A-Za-z0-9_-]".to_owned() + &"?".repeat(length - 1),
        length if all(|c| matches!(c, '0'..='9' | 'a'..='f')) => "[0-9a-f]".repeat(length),
        length if all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_') => {
            "[a-z0-9_]".repeat(length)
        }
        length if all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) => {
            "[A-Za-z0-9_-]".repeat(length)
        }
        _ => return None,
    })
}

/// Returns the letters that every word starts with, if they are too many to be chance.
fn stem(words: &[String]) -> &str {
    let first = &words[0];
    let shared = |(at, byte): &(usize, u8)| {
        (byte.is_ascii_alphabetic() || *byte == b'_')
            && words.iter().all(|word| word.as_bytes().get(*at) == Some(byte))
    };
    let common = &first[..first.bytes().enumerate().take_while(shared).count()];
    match common {
        _ if common.starts_with("tmp") => "tmp",
        _ if common.len() < 3 => "",
        _ => common.rfind('_').map_or(common, |at| &common[..=at]),
    }
}
