//! Finds the one bundle in an archive, whatever its format, order and wrapping.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Read};

use camino::Utf8Path;

use super::contents::{Contents, File};
use super::entry::{Entries, EntryKind, damaged, is_litter, tidy};
use super::limits::{Budget, MAX_NESTING};
use super::reader::Reader;
use super::sniff::{Format, not_a_bundle, peek};
use super::{gzip, tar, zip};
use crate::diagnostic::{Code, Problem, problem};
use crate::run::Member;
use crate::text::{Word, first_few};

/// A zip can only be read from its end. One that arrives as a stream is kept in memory up to this
/// size, and in a nameless temporary file beyond it.
const SPOOL_IN_MEMORY: usize = 16 << 20;

/// How many archives in one container are opened to see whether they hold a bundle.
pub const MAX_OPENED: usize = 20;

pub fn open(reader: Reader, path: &Utf8Path, name: &str) -> Result<Contents, Problem> {
    let unreadable = |error| Problem::unreadable(path, error);
    let file = std::fs::File::open(path).map_err(unreadable)?;
    let (start, mut stream) = peek(&file).map_err(unreadable)?;
    if Format::of(&start) == Some(Format::Zip) && path.is_file() {
        return Walk::run(reader, name, 1, |walk| zip::walk(name, &file, walk));
    }
    read(reader, name, &mut stream, 1)
}

/// Reads an archive that stands `depth` archives deep, counting itself.
pub fn read(
    reader: Reader,
    name: &str,
    stream: &mut dyn Read,
    depth: usize,
) -> Result<Contents, Problem> {
    if depth > MAX_NESTING {
        return Err(problem!(
            LimitExceeded,
            "{name} is over the limit of archives nested {MAX_NESTING} deep"
        )
        .help("Unpack the outer archive first."));
    }
    let fail = |error| damaged(name, &error);
    let (start, stream) = peek(stream).map_err(fail)?;
    match Format::of(&start).ok_or_else(|| not_a_bundle(name, &start))? {
        Format::Tar => {
            Walk::run(reader, name, depth, |walk| tar::walk(name, BufReader::new(stream), walk))
        }
        Format::Zip => {
            let mut spool = tempfile::spooled_tempfile(SPOOL_IN_MEMORY);
            let size = io::copy(&mut stream.take(reader.max_size.0.saturating_add(1)), &mut spool);
            Budget::new(reader.max_size).charge_bytes(name, size.map_err(fail)?)?;
            Walk::run(reader, name, depth, |walk| zip::walk(name, spool, walk))
        }
        Format::Gzip => {
            let (start, mut inflated) = peek(gzip::Members::new(stream)).map_err(fail)?;
            match Format::of(&start)
                .ok_or_else(|| not_a_bundle(&format!("{name}, once inflated,"), &start))?
            {
                Format::Tar => read(reader, name, &mut inflated, depth),
                _ => read(reader, name, &mut inflated, depth + 1),
            }
        }
    }
}

/// The entries of one archive, gathered as its format's walker meets them.
struct Walk<'a> {
    name: &'a str,
    reader: Reader<'a>,
    depth: usize,
    budget: Budget,
    files: BTreeMap<String, File>,
    links: BTreeSet<String>,
    archives: Vec<String>,
    opened: usize,
    /// What the first archive inside holds. It matters only if it turns out to be the only one.
    nested: Option<Result<Contents, Problem>>,
}

impl<'a> Walk<'a> {
    fn run(
        reader: Reader<'a>,
        name: &'a str,
        depth: usize,
        walker: impl FnOnce(&mut Self) -> Result<(), Problem>,
    ) -> Result<Contents, Problem> {
        let budget = Budget::new(reader.max_size);
        let (files, links, archives) = Default::default();
        let mut walk =
            Self { name, reader, depth, budget, files, links, archives, opened: 0, nested: None };
        walker(&mut walk)?;
        walk.into_bundle()
    }

    fn look_inside(&mut self, path: &str, label: &str, data: &mut dyn Read) {
        self.opened += 1;
        match (self.opened <= MAX_OPENED).then(|| read(self.reader, label, data, self.depth + 1)) {
            Some(inside) if is_stray(&inside) => {}
            inside => {
                self.archives.push(path.to_owned());
                self.nested = self.nested.take().or(inside);
            }
        }
    }

    fn into_bundle(mut self) -> Result<Contents, Problem> {
        let members = self.files.keys().chain(&self.links).filter_map(|path| split_member(path));
        let roots =
            members.filter(|(_, member)| member.marks_a_bundle()).map(|(root, _)| root.to_owned());
        let roots: BTreeSet<String> = roots.collect();
        // Whatever lies inside a bundle's folder is a stray file of that bundle.
        let inside =
            |path: &String| roots.iter().any(|root| path != root && path.starts_with(root));
        let found: Vec<_> =
            roots.iter().chain(&self.archives).filter(|path| !inside(path)).collect();
        let root = only(self.name, found)?;
        if !roots.contains(root) {
            return self.nested.take().unwrap_or_else(|| Err(too_many(self.name)));
        }

        let in_place = |path: &&str| *path == "layers" || Member::parse(path).is_some();
        if let Some(link) =
            self.links.iter().filter_map(|path| path.strip_prefix(root)).find(in_place)
        {
            return Err(problem!(
                LinkInArchive,
                "{}/{root}{link} is a link, not a file",
                self.name
            ));
        }
        let mut contents = Contents::new(format!("{}/{root}", self.name).trim_end_matches('/'));
        let files = self.files.into_iter();
        contents.files.extend(
            files.filter_map(|(path, file)| Some((path.strip_prefix(root)?.to_owned(), file))),
        );
        Ok(contents)
    }
}

impl Entries for Walk<'_> {
    fn charge(&mut self, path: &str, size: u64) -> Result<(), Problem> {
        self.budget.charge_entry(self.name)?;
        self.budget.charge_bytes(&format!("{}/{}", self.name, tidy(path)), size)
    }

    fn add(
        &mut self,
        path: &str,
        kind: EntryKind,
        size: u64,
        data: &mut dyn Read,
    ) -> Result<(), Problem> {
        let path = tidy(path);
        let label = format!("{}/{path}", self.name);
        let ignored = kind == EntryKind::Directory || path.split('/').any(is_litter);
        if !ignored && (self.files.contains_key(&path) || self.links.contains(&path)) {
            return Err(problem!(DuplicateEntry, "{} holds {path} twice", self.name));
        }
        let fail = |error| damaged(&label, &error);
        let (start, data) = peek(data.take(size.saturating_add(1))).map_err(fail)?;
        let member = split_member(&path).map(|(_, member)| member);
        let file = match member {
            _ if ignored || kind == EntryKind::Link => File::read_with(&label, data, |_| ()),
            None if Format::of(&start).is_some() => File::read_with(&label, data, |data| {
                self.look_inside(&path, &label, data);
            }),
            _ => {
                File::check_size(&label, member, size)?;
                File::read(&label, member, size, data, self.reader.purpose)
            }
        };
        let file = file.map_err(fail)?;
        if file.fingerprint.actual.bytes != size {
            return Err(fail(io::ErrorKind::UnexpectedEof.into()));
        }
        if ignored {
            return Ok(());
        }
        if file.manifest().is_some_and(|manifest| manifest.checksum_of(Member::Trace).is_none()) {
            self.reader.purpose = self.reader.purpose.untraced();
        }
        if kind == EntryKind::Link {
            self.links.insert(path);
        } else {
            self.files.insert(path, file);
        }
        Ok(())
    }
}

/// Returns whether an archive turned out to be something else, such as a compressed log.
pub fn is_stray(inside: &Result<Contents, Problem>) -> bool {
    inside.as_ref().is_err_and(|problem| problem.code == Code::NotABundle)
}

fn too_many(container: &str) -> Problem {
    problem!(SeveralBundles, "{container} holds more than {MAX_OPENED} archives")
}

/// Returns the one bundle or archive that a container holds.
pub fn only<T: std::fmt::Display>(container: &str, mut found: Vec<T>) -> Result<T, Problem> {
    const LISTED: usize = 20;
    if found.len() > 1 {
        return Err(problem!(
            SeveralBundles,
            "{container} holds {} bundles or archives",
            found.len()
        )
        .help("Give just one of them, unpacking first if they are in an archive:")
        .help_lines(first_few(LISTED, found.iter().map(|path| format!("- {path}")))));
    }
    found.pop().ok_or_else(|| {
        problem!(NotABundle, "{container} is not a bundle: nothing in it holds {}", Member::Surface)
    })
}

/// Returns the bundle file that a path ends in, and the folder before it: empty, or ending in `/`.
fn split_member(path: &str) -> Option<(&str, Member)> {
    Member::all().find_map(|member| {
        let root = path.strip_suffix(member.as_str())?;
        (root.is_empty() || root.ends_with('/')).then_some((root, member))
    })
}
