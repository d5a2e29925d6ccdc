//! Input that cannot be used is exit 2, with the file and the cause, and nothing on stdout.

use tar::{EntryType, Header};

use crate::support::*;

/// Both jobs refuse whatever `place` puts at `x`.
#[track_caller]
fn assert_refused(place: impl Fn(&Sandbox) -> &Sandbox, code: &str, parts: &[&str]) {
    let sandbox = Sandbox::with(&base(), &head());
    place(&sandbox).run("base x").refuses(code, parts);
    sandbox.run("gate x head").refuses(code, parts);
}

#[track_caller]
fn assert_file_refused(bytes: &[u8], code: &str, parts: &[&str]) {
    assert_refused(|sandbox| sandbox.write("x", bytes), code, parts);
}

fn edited(mut files: Files, name: &str, from: &str, to: impl AsRef<[u8]>) -> Files {
    let text = String::from_utf8(files[name].clone()).unwrap();
    let (before, after) = text.split_once(from).unwrap();
    files.insert(name.to_owned(), [before.as_bytes(), to.as_ref(), after.as_bytes()].concat());
    files
}

#[track_caller]
fn assert_bundle_refused(files: &Files, code: &str, parts: &[&str]) {
    assert_refused(|sandbox| sandbox.files("x", files), code, parts);
    assert_file_refused(&tar_gz(files), code, parts);
}

#[test]
fn what_is_no_bundle() {
    assert_refused(|sandbox| sandbox, "unreadable", &["cannot read x"]);
    assert_refused(
        |sandbox| sandbox.write("x/y", "").remove("x/y"),
        "not-a-bundle",
        &["x is an empty directory"],
    );
    assert_refused(|sandbox| sandbox.write("x/README", ""), "not-a-bundle", &[SURFACE]);
    assert_refused(
        |sandbox| sandbox.write("x/run.tar.gz", "<html>"),
        "not-a-bundle",
        &["run.tar.gz", "HTML"],
    );
    assert_file_refused(b"", "not-a-bundle", &["empty"]);
    assert_file_refused(b"\n<!DOCTYPE html><title>404</title>", "not-a-bundle", &["HTML"]);
    assert_file_refused(
        b"version https://git-lfs.github.com/spec/v1\n",
        "not-a-bundle",
        &["git lfs pull"],
    );
    assert_file_refused(
        &std::fs::read(repository().join("testdata/demo/expected.json")).unwrap(),
        "not-a-bundle",
        &["is a diff"],
    );
    assert_file_refused(&gzip(b"hello"), "not-a-bundle", &["once inflated"]);
    assert_file_refused(&zip(&entry("README", "")), "not-a-bundle", &[SURFACE]);
}

#[test]
fn several_bundles_are_listed() {
    let entries =
        [under("one/", &head().files()), entry("two.tgz", tar_gz(&head().files()))].concat();
    assert_refused(
        |sandbox| sandbox.files("x", &entries.iter().cloned().collect()),
        "several-bundles",
        &["one", "two.tgz"],
    );
    assert_file_refused(&zip(&entries), "several-bundles", &["one/", "two.tgz"]);
}

#[test]
fn an_archive_is_read_to_its_end() {
    let entries = under("", &head().bare());
    let (plain, packed, zipped) = (tar(&entries), gzip(&tar(&entries)), zip(&entries));
    for cut in [
        &plain[..700],
        &plain[..plain.len() - 1024],
        &packed[..200],
        &packed[..packed.len() - 1],
        &zipped[..zipped.len() - 30],
    ] {
        assert_file_refused(cut, "archive-damaged", &["cut off"]);
    }
    let flipped = |mut bytes: Vec<u8>, at: usize| {
        bytes[at] ^= 1;
        bytes
    };
    assert_file_refused(
        &flipped(packed.clone(), packed.len() - 6),
        "archive-damaged",
        &["checksum"],
    );
    let with_stray = zip(&[entry("a", "x"), entry("README", "some words"), entries].concat());
    let at = with_stray.windows(4).position(|it| it == b"some").unwrap();
    assert_file_refused(&flipped(with_stray, at), "archive-damaged", &["README", "checksum"]);
}

#[test]
fn a_manifest_that_disagrees() {
    let files = head().files();
    let help = "delete manifest.json";
    assert_bundle_refused(
        &edited(files.clone(), SURFACE, "hosts", "ghost"),
        "digest-mismatch",
        &[SURFACE, help],
    );
    assert_bundle_refused(
        &edited(files.clone(), KERNEL, "hosts", "shadow"),
        "digest-mismatch",
        &[KERNEL, "size"],
    );
    assert_bundle_refused(&edited(files.clone(), HEALTH, "{", " {"), "digest-mismatch", &[HEALTH]);
    assert_bundle_refused(
        &edited(files.clone(), MANIFEST, "\"bytes\":", "\"bytes\":1"),
        "digest-mismatch",
        &["size"],
    );

    let mut missing = files.clone();
    missing.remove(POLICY);
    assert_bundle_refused(&missing, "missing-file", &[POLICY, "listed in the manifest"]);
    missing.remove(MANIFEST);
    let mut unlisted = with_manifest(missing, "run_b");
    unlisted.insert(POLICY.to_owned(), files[POLICY].clone());
    assert_bundle_refused(&unlisted, "unlisted-file", &[POLICY]);

    let mut foreign = files;
    foreign.insert(MANIFEST.to_owned(), base().files()[MANIFEST].clone());
    assert_bundle_refused(&foreign, "run-id-mismatch", &["manifest.json is from the run run_a"]);
}

#[test]
fn duplicates_and_links() {
    let files = head().bare();
    let hidden = edited(files.clone(), SURFACE, "{", r#"{"process_execs":["/bin/sh"],"#);
    assert_bundle_refused(&hidden, "duplicate-key", &[SURFACE, "`process_execs`"]);
    assert_bundle_refused(
        &edited(files.clone(), SDK, "{", r#"{"seq":1,"#),
        "duplicate-key",
        &["sdk.ndjson:1:"],
    );

    let again = entry(&format!("./{SURFACE}"), files[SURFACE].clone());
    let twice = [under("", &files), again.clone()].concat();
    for archive in [tar(&twice), zip(&twice), [tar_gz(&files), gzip(&tar(&again))].concat()] {
        assert_file_refused(&archive, "duplicate-entry", &[SURFACE]);
    }

    let others: Entries = files.into_iter().filter(|(name, _)| name != KERNEL).collect();
    for kind in [EntryType::Symlink, EntryType::Link] {
        assert_file_refused(
            &[tar_entry(Header::new_gnu(), KERNEL, kind, b""), tar(&others)].concat(),
            "link-in-archive",
            &[KERNEL],
        );
    }
    assert_file_refused(
        &zip(&[entry(&format!("{KERNEL}@"), "elsewhere"), others].concat()),
        "link-in-archive",
        &[KERNEL],
    );
}

#[test]
fn text_that_is_wrong() {
    let files = head().bare();
    for wrong in ["\"0\"", "false", "null", "-1", "0.5"] {
        let files = edited(files.clone(), HEALTH, "drops\":0", format!("drops\":{wrong}"));
        assert_bundle_refused(&files, "wrong-type", &[HEALTH, "ringbuf_drops"]);
    }
    assert_bundle_refused(
        &edited(files.clone(), SURFACE, "hosts", b"h\xe9"),
        "bad-encoding",
        &[SURFACE, "not valid UTF-8"],
    );
    assert_bundle_refused(
        &edited(files.clone(), SDK, "read_file", b"\xff"),
        "bad-encoding",
        &["sdk.ndjson:2:"],
    );
    assert_bundle_refused(
        &edited(files.clone(), SDK, "}\n", "\n"),
        "bad-json",
        &["sdk.ndjson:1:", "cut off"],
    );
    assert_bundle_refused(
        &edited(files.clone(), SDK, "file\"}\n", "fi"),
        "bad-json",
        &["sdk.ndjson:2:", "cut off"],
    );
    assert_bundle_refused(
        &edited(files.clone(), HEALTH, ".v0", ".v1"),
        "unknown-schema",
        &["observation_health.v1"],
    );
    assert_bundle_refused(
        &edited(files, SURFACE, "mcp_tools", "tools"),
        "missing-field",
        &["`mcp_tools`"],
    );
}

/// A layer's first event is read one way, and the usual ones after it another.
#[test]
fn a_kernel_event_is_checked_on_every_line() {
    let (sandbox, files) = (Sandbox::with(&base(), &head()), head().bare());
    let first = String::from_utf8_lossy(&files[KERNEL]).lines().next().unwrap().to_owned();
    let wrongs = [
        ("{", "{\"value\":\"/etc/shadow\",", "duplicate-key"),
        ("\"read\"", "\"Write\"", "unknown-value"),
        ("\"success\"", "true", "wrong-type"),
        ("run_b", "run_c", "run-id-mismatch"),
        (".v0", ".v1", "unknown-schema"),
        ("}", "}{}", "bad-json"),
    ];
    for (from, to, code) in wrongs {
        sandbox
            .files("x", &files)
            .write(&format!("x/{KERNEL}"), format!("{first}\n{}", first.replacen(from, to, 1)));
        sandbox.run("gate base x").refuses(code, &["kernel.ndjson:2:"]);
    }
}

#[test]
fn a_layer_that_is_wrong_throughout_stops_after_a_few_lines() {
    let sandbox = Sandbox::with(&base(), &head());
    sandbox.files("x", &head().bare()).write(&format!("x/{KERNEL}"), "nonsense\n".repeat(500));
    let ran = sandbox.run("gate base x").refuses("more-problems", &["at line 10"]);
    assert_eq!(ran.stderr.matches("bad-json").count(), 10);
}

#[test]
fn utf_16_without_a_byte_order_mark_is_named() {
    let sandbox = Sandbox::with(&base(), &head());
    sandbox.remove("head/manifest.json");
    for file in [KERNEL, SURFACE] {
        let name = format!("head/{file}");
        let text = sandbox.read(&name);
        sandbox
            .write(&name, &utf16(&text)[2..])
            .run("gate base head")
            .refuses("bad-encoding", &[file, "byte-order mark"]);
        sandbox.write(&name, text);
    }
}

#[test]
fn a_character_that_cannot_be_seen_is_named_as_the_cause() {
    let sandbox = Sandbox::with(&base(), &head());
    sandbox.run("baseline base").exits(0);
    let (lock, config) =
        (sandbox.read("assay-diff.lock"), "# Rules\nversion = 1\npresets = [\"git\"]\n");
    for (from, to, cause) in [
        ("\n", "\r", "CR line ends"),
        ("\n", "\x1b[m\n\x1b[32m", "colour codes"),
        (" = ", "\u{a0}=\u{a0}[", "no-break space"),
        ("version", "\u{200b}version", "invisible character"),
        ("\"", "”", "curly quote"),
    ] {
        sandbox.config("").write("assay-diff.lock", lock.replace(from, to));
        sandbox.run("gate head").refuses("bad-lock", &[cause]);
        sandbox
            .config(&config.replace(from, to))
            .run("gate base head")
            .refuses("bad-toml", &[cause]);
    }
    for spaced in [
        "version =\u{a0}1",
        "version = 1\u{a0}",
        "\u{a0}version = 1",
        "presets = [\"git\",\u{a0}\"node\"]",
    ] {
        sandbox.config(spaced).run("gate base head").refuses("bad-toml", &["no-break space"]);
    }
}
