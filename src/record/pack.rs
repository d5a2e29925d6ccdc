//! Packs files as a bundle: a gzipped tar with the manifest first.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Cursor, Read, Seek, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::json;
use sha2::{Digest as _, Sha256};

use super::masking::masked_line;
use crate::digest::Digest;
use crate::run::Member;
use crate::secret::Mask;

#[derive(Serialize)]
struct Record<'a, T> {
    schema: &'static str,
    run_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    seq: Option<usize>,
    #[serde(flatten)]
    fields: T,
}

/// Returns one record of a member, with its newline.
pub fn line(member: Member, run_id: &str, seq: Option<usize>, fields: impl Serialize) -> Vec<u8> {
    let record = Record { schema: member.schema(), run_id, seq, fields };
    let mut line = serde_json::to_vec(&record).expect("records are objects with string keys");
    line.push(b'\n');
    line
}

/// A file of the bundle, with no secret in it.
pub struct Entry {
    member: Member,
    digest: Digest,
    size: u64,
    content: Box<dyn Read>,
}

impl Entry {
    pub fn new(member: Member, lines: &[u8], mask: &Mask) -> Self {
        let lines = str::from_utf8(lines).expect("JSON is text").split_inclusive('\n');
        Self::verbatim(member, String::from_iter(lines.map(|line| masked_line(line, mask))).into())
    }

    fn verbatim(member: Member, bytes: Vec<u8>) -> Self {
        let (digest, size) = (Digest::of(&bytes), bytes.len() as u64);
        Self { member, digest, size, content: Box::new(Cursor::new(bytes)) }
    }
}

/// A file of the bundle that grows while the command runs, kept nameless in `TMPDIR`.
pub struct Spool {
    /// The command must go on even if we cannot write, so an error waits until it has ended.
    file: io::Result<BufWriter<File>>,
}

impl Spool {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: Ok(BufWriter::with_capacity(1 << 16, tempfile::tempfile()?)) })
    }

    pub fn append(&mut self, bytes: &[u8]) {
        if let Ok(file) = &mut self.file
            && let Err(error) = file.write_all(bytes)
        {
            self.file = Err(error);
        }
    }

    /// A secret may be learned after it was used, so only now can they be masked.
    pub fn finish(self, member: Member, mask: &Mask) -> io::Result<Entry> {
        let mut written = BufReader::with_capacity(1 << 16, self.file?.into_inner()?);
        written.rewind()?;
        let (mut masked, mut hash, mut line) = (Self::new()?, Sha256::new(), String::new());
        while written.read_line(&mut line)? > 0 {
            let safe = masked_line(&line, mask);
            hash.update(safe.as_bytes());
            masked.append(safe.as_bytes());
            line.clear();
        }
        let mut file = masked.file?.into_inner()?;
        let size = file.stream_position()?;
        file.rewind()?;
        Ok(Entry { member, digest: Digest(hash.finalize().into()), size, content: Box::new(file) })
    }
}

pub fn pack(run_id: &str, entries: Vec<Entry>, out: impl Write) -> io::Result<()> {
    let files: BTreeMap<_, _> = entries
        .iter()
        .map(|Entry { member, digest, size, .. }| {
            (member, json!({ "path": member, "sha256": digest, "bytes": size }))
        })
        .collect();
    let manifest = line(Member::Manifest, run_id, None, json!({ "files": files }));

    let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::new(2)));
    for entry in [Entry::verbatim(Member::Manifest, manifest)].into_iter().chain(entries) {
        let mut header = tar::Header::new_gnu();
        header.set_size(entry.size);
        header.set_mode(0o644);
        header.set_mtime(0);
        archive.append_data(&mut header, entry.member.to_string(), entry.content)?;
    }
    archive.into_inner()?.finish()?.flush()
}
