//! Reads a bundle from any ordinary container, in one pass, without unpacking it.
//!
//! A container (`folder`, `archive`) gathers its files as `contents`, hashing each and handing it to
//! `parse` as the bytes go by. `assemble` then checks them against the manifest and each other.

mod actors;
mod archive;
mod assemble;
mod checked;
mod contents;
mod damage;
mod entry;
mod envelope;
mod fingerprint;
mod folder;
mod gzip;
mod integrity;
mod limits;
mod manifest;
mod opened;
mod origin;
mod parse;
mod raw_run;
mod reader;
mod sniff;
mod tar;
mod trace;
pub mod v0;
mod zip;

use std::collections::BTreeMap;

pub use self::actors::actors;
pub use self::checked::Bundle;
use self::contents::Contents;
pub use self::fingerprint::Fingerprint;
pub use self::folder::is_named_like_an_archive;
use self::limits::Budget;
pub use self::limits::{MAX_DOCUMENT, MAX_SIZE, Size, read_whole};
pub use self::opened::Opened;
pub use self::origin::Origin;
pub use self::parse::check_artifact;
pub use self::raw_run::RawRun;
pub use self::reader::{ReadFor, Reader};
pub use self::sniff::{is_archive, peek, what_instead};
pub use self::zip::each_file_in_zip;
use crate::diagnostic::{Problems, unless};

impl Reader<'_> {
    /// Returns what a bundle holds, or everything that is wrong with it.
    pub fn read(self, origin: &Origin) -> Result<Bundle, Problems> {
        assemble::assemble(self.contents(origin)?, self.purpose)
    }

    /// Reads a bundle whose purpose depends on what it holds.
    pub fn open(self, origin: &Origin) -> Result<Opened, Problems> {
        self.contents(origin).map(Opened)
    }

    /// Returns the fingerprint of each of a bundle's files, whether or not its manifest agrees.
    pub fn fingerprints(
        origin: &Origin,
        max_size: Size,
    ) -> Result<BTreeMap<String, Fingerprint>, Problems> {
        let reader = Self { purpose: ReadFor::Digests, max_size, skim: false };
        Ok(reader.contents(origin)?.fingerprints())
    }

    fn contents(self, origin: &Origin) -> Result<Contents, Problems> {
        let mut contents = match origin.path.as_deref() {
            None => Contents::new("the files given"),
            Some(_) if origin.is_stdin() => {
                archive::read(self, "<stdin>", &mut std::io::stdin(), 1)?
            }
            Some(path) if path.is_dir() => folder::read(self, path)?,
            Some(path) => {
                archive::open(self, path, origin.alias.as_deref().unwrap_or(path.as_str()))?
            }
        };
        let mut problems = Vec::new();
        for (member, path) in &origin.loose {
            match folder::read_file(self, path, Some(*member), &mut Budget::new(self.max_size)) {
                Ok(file) => contents.replace(*member, file),
                Err(problem) => problems.push(problem),
            }
        }
        unless(problems, contents)
    }
}
