//! Checks a bundle's files against its manifest.

use super::contents::{Contents, File};
use super::fingerprint::Checksum;
use super::manifest::Manifest;
use crate::diagnostic::{Code, Problem, Problems, Source, problem};
use crate::json::{Node, ParsedJson};
use crate::run::Member;
use crate::text::Word;

/// Returns the errors, and at most one warning. `label` is what messages call the manifest.
pub fn check(manifest: &Manifest, label: &str, contents: &Contents) -> (Problems, Option<Problem>) {
    let document = match ParsedJson::parse(Source::new(label, &manifest.text)) {
        Ok(document) => document,
        Err(problem) => return (problem.into(), None),
    };
    let list = document.root().get("files").unwrap_or(document.root());
    let mut restored = Vec::new();
    for ((_, entry), (path, listed)) in list.members().into_iter().flatten().zip(&manifest.listed) {
        match contents.files.get(path) {
            None if contents.skimmed.iter().any(|member| member.as_str() == path) => {}
            None => {
                let message =
                    format!("{}/{path} is listed in the manifest, but missing", contents.name);
                entry.report_labelled("listed here", |_, _| {
                    Problem::new(Code::MissingFile, message)
                });
            }
            Some(file) if file.is_loose || file.fingerprint.actual == *listed => {}
            Some(file) if file.fingerprint.restorable.contains(listed) => restored.push(&path[..]),
            Some(file) => report_mismatch(entry, *listed, file),
        }
    }
    report_unlisted(list, manifest, contents);
    let warning = (!restored.is_empty()).then(|| {
        let (bundle, files) = (&contents.name, restored.join(", "));
        problem!(
            DigestRestored,
            "in {bundle}, a final newline, CRLF or a byte-order mark was added to {files}"
        )
    });
    (document.into_problems(), warning)
}

fn report_unlisted(list: Node, manifest: &Manifest, contents: &Contents) {
    let is_unlisted =
        |&member: &Member| member != Member::Manifest && manifest.checksum_of(member).is_none();
    for member in Member::all().filter(is_unlisted) {
        if let Some(file) = contents.get(member).filter(|file| !file.is_loose) {
            let message = format!("{} is not listed in the manifest", file.label);
            list.report_labelled(&format!("no {member} in this list"), |_, _| {
                Problem::new(Code::UnlistedFile, message)
            });
        }
    }
}

fn report_mismatch(entry: Node, listed: Checksum, file: &File) {
    let actual = file.fingerprint.actual;
    let (key, what, label) = if actual.bytes == listed.bytes {
        ("sha256", "digest", format!("the file has sha256:{}…", actual.digest.hex(6)))
    } else {
        let what = if actual.digest == listed.digest { "size" } else { "size and digest" };
        ("bytes", what, format!("the file has {} bytes", actual.bytes))
    };
    let message = format!("{} differs from the manifest in its {what}", file.label);
    let field = entry.get(key).unwrap_or(entry);
    field.report_labelled(&label, |_, _| Problem::new(Code::DigestMismatch, message));
}
