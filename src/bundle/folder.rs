//! Finds and reads the one bundle in a directory.

use camino::{Utf8Path, Utf8PathBuf};

use strum::VariantArray;

use super::archive::{self, MAX_OPENED, is_stray, only};
use super::contents::{Contents, File};
use super::entry::is_litter;
use super::limits::Budget;
use super::manifest::Manifest;
use super::reader::{ReadFor, Reader};
use super::sniff::{is_archive, peek};
use crate::diagnostic::{Problem, problem};
use crate::run::Member;
use crate::text::Word;

/// Up to this size a file is hashed even if it goes unused, since that costs next to nothing.
const ALWAYS_HASHED: u64 = 16 << 20;

pub fn read(reader: Reader, directory: &Utf8Path) -> Result<Contents, Problem> {
    if directory.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(problem!(NotABundle, "{directory} is an empty directory").help(
            "Check that the step that records or downloads the bundle ran, and wrote here.",
        ));
    }
    let mut found = Vec::new();
    search(directory, directory, &mut Budget::new(reader.max_size), &mut found)?;
    found.sort_by_cached_key(|path| (path.canonicalize().ok(), path.clone()));
    found.dedup_by_key(|path| path.canonicalize().ok());
    if (2..=MAX_OPENED).contains(&found.len()) {
        let glance = Reader { purpose: ReadFor::Digests, ..reader };
        found.retain(|path| {
            !(starts_as_an_archive(path) && is_stray(&archive::open(glance, path, path.as_str())))
        });
    }
    match only(directory.as_str(), found)? {
        root if root.is_dir() => read_bundle(reader, &root),
        file => archive::open(reader, &file, file.as_str()),
    }
}

/// Collects the bundles and archives under `directory`, without looking inside either.
fn search(
    top: &Utf8Path,
    directory: &Utf8Path,
    budget: &mut Budget,
    found: &mut Vec<Utf8PathBuf>,
) -> Result<(), Problem> {
    if is_bundle(directory) {
        found.push(directory.to_owned());
        return Ok(());
    }
    let unreadable = |error| Problem::unreadable(directory, error);
    for entry in directory.read_dir().map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        budget.charge_entry(top.as_str())?;
        let Ok(path) = Utf8PathBuf::try_from(entry.path()) else { continue };
        if path.file_name().is_some_and(|name| is_litter(name) || name == ".git") {
            continue;
        }
        if entry.file_type().map_err(unreadable)?.is_dir() {
            search(top, &path, budget, found)?;
        } else if is_bundle(&path) || (path.is_file() && looks_like_an_archive(&path)) {
            found.push(path);
        }
    }
    Ok(())
}

/// A file named like an archive counts even if it is none, so that the error can say what it is.
fn looks_like_an_archive(path: &Utf8Path) -> bool {
    is_named_like_an_archive(path) || starts_as_an_archive(path)
}

pub fn is_named_like_an_archive(path: &Utf8Path) -> bool {
    matches!(path.extension(), Some("gz" | "tgz" | "tar" | "zip"))
}

fn starts_as_an_archive(path: &Utf8Path) -> bool {
    std::fs::File::open(path).and_then(peek).is_ok_and(|(start, _)| is_archive(&start))
}

fn is_bundle(path: &Utf8Path) -> bool {
    Member::VARIANTS
        .iter()
        .any(|member| member.marks_a_bundle() && is_there(&path.join(member.as_str())))
}

/// A broken link or a closed folder is there, and reading it will say what is wrong with it.
fn is_there(path: &Utf8Path) -> bool {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    !path.symlink_metadata().is_err_and(|error| matches!(error.kind(), NotFound | NotADirectory))
}

fn read_bundle(mut reader: Reader, root: &Utf8Path) -> Result<Contents, Problem> {
    if !is_there(&root.join(Member::Trace.as_str())) {
        reader.purpose = reader.purpose.untraced();
    }
    let mut contents = Contents::new(root.as_str().trim_end_matches('/'));
    let mut budget = Budget::new(reader.max_size);
    for name in Member::spellings() {
        add_file(reader, root, name, &mut contents, &mut budget)?;
    }
    let others = contents.listed().filter(|name| Member::parse(name).is_none());
    for name in others.map(str::to_owned).collect::<Vec<_>>() {
        add_file(reader, root, &name, &mut contents, &mut budget)?;
    }
    Ok(contents)
}

fn add_file(
    reader: Reader,
    root: &Utf8Path,
    name: &str,
    contents: &mut Contents,
    budget: &mut Budget,
) -> Result<(), Problem> {
    let (path, member) = (root.join(name), Member::parse(name));
    if !is_there(&path) || contents.files.contains_key(name) {
        return Ok(());
    }
    budget.charge_entry(root.as_str())?;
    let metadata = path.metadata().map_err(|error| Problem::unreadable(&path, error))?;
    if !metadata.is_file() {
        return Err(Problem::unreadable(path, "it is not a regular file"));
    }
    if let Some(member) =
        member.filter(|&member| can_skim(reader, member, metadata.len(), contents))
    {
        contents.skimmed.push(member);
        return budget.charge_bytes(path.as_str(), metadata.len());
    }
    contents.files.insert(name.to_owned(), read_file(reader, &path, member, budget)?);
    Ok(())
}

fn can_skim(reader: Reader, member: Member, size: u64, contents: &Contents) -> bool {
    let lists_this_size = |manifest: &Manifest| {
        manifest.checksum_of(member).is_some_and(|listed| listed.bytes == size)
    };
    reader.skim
        && size > ALWAYS_HASHED
        && !reader.purpose.parses(member)
        && contents.manifest().is_none_or(lists_this_size)
}

pub fn read_file(
    reader: Reader,
    path: &Utf8Path,
    member: Option<Member>,
    budget: &mut Budget,
) -> Result<File, Problem> {
    let unreadable = |error| Problem::unreadable(path, error);
    let file = std::fs::File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    budget.charge_bytes(path.as_str(), size)?;
    File::check_size(path.as_str(), member, size)?;
    let (_, data) = peek(file).map_err(unreadable)?;
    File::read(path.as_str(), member, size, data, reader.purpose).map_err(unreadable)
}
