//! Each limit is refused before memory grows.

use serde_json::json;
use tar::{EntryType, Header};

use crate::support::*;

/// A gzipped tar of one entry of `mebibytes` MiB of newlines. Every member after the first is the same.
fn bomb(name: &str, kind: EntryType, mebibytes: usize) -> Vec<u8> {
    let header = tar_header(Header::new_gnu(), name, kind, (mebibytes as u64) << 20);
    [gzip(&header), gzip(&vec![b'\n'; 1 << 20]).repeat(mebibytes), gzip(&[0; 1024])].concat()
}

#[test]
#[cfg(target_os = "linux")]
fn ten_gibibytes_are_refused_under_a_memory_cap() {
    let sandbox = Sandbox::with(&base(), &head());
    let capped = || sandbox.shell("ulimit -v 262144; assay-diff gate base x");
    sandbox.write("x", bomb(KERNEL, EntryType::Regular, 10 << 10));
    capped().refuses("limit-exceeded", &["x/layers/kernel.ndjson", "2 GiB", "--max-size"]);
    sandbox.write("x", bomb("long-name", EntryType::GNULongName, 10 << 10));
    capped().refuses("archive-damaged", &["16 MiB"]);
    sandbox.write("x", bomb(SURFACE, EntryType::Regular, 257));
    capped().refuses("limit-exceeded", &[SURFACE, "256 MiB"]);
}

#[test]
fn max_size_moves_the_limit_in_every_container() {
    let big = head().set(HEALTH, "padding", "x".repeat(100_000)).files();
    let sandbox = Sandbox::with(&base(), &head());
    sandbox.files("dir", &big).write("tgz", tar_gz(&big)).write("zip", zip(&under("", &big)));
    sandbox.write("nested", zip(&entry("run", tar_gz(&big))));
    for bundle in ["dir", "tgz", "zip", "nested"] {
        sandbox
            .run(&format!("base {bundle} --max-size 64KiB"))
            .refuses("limit-exceeded", &[bundle, "64 KiB"]);
        sandbox.run(&format!("base {bundle} --max-size 1MiB")).exits(0);
    }
}

#[test]
fn a_line_may_be_one_mebibyte() {
    let sandbox = Sandbox::with(&base(), &head());
    let mut files = head().bare();
    let first = files[SDK].split(|&byte| byte == b'\n').next().unwrap().to_vec();
    for (length, code) in [(1 << 20, 0), ((1 << 20) + 1, 2)] {
        files.insert(
            SDK.to_owned(),
            [vec![b' '; length - first.len()], first.clone(), b"\n".to_vec()].concat(),
        );
        sandbox.files("x", &files).run("base x").exits(code);
    }
    sandbox.run("base x").refuses("limit-exceeded", &["line 1 of x/layers/sdk.ndjson", "1 MiB"]);
}

#[test]
fn an_archive_may_have_ten_thousand_entries() {
    let sandbox = Sandbox::with(&base(), &head());
    let padded = |total| {
        [
            under("", &head().files()),
            (8..total).map(|n| (format!("stray/{n}"), Vec::new())).collect(),
        ]
        .concat()
    };
    sandbox.write("x", tar(&padded(10_000))).run("base x").exits(0);
    for archive in [tar(&padded(10_001)), zip(&padded(10_001))] {
        sandbox.write("x", archive).run("base x").refuses("limit-exceeded", &["10,000 entries"]);
    }
}

#[test]
fn json_and_archives_may_nest_only_so_deep() {
    let nested =
        |depth| head().set(HEALTH, "x", (1..depth).fold(json!(0), |inner, _| json!([inner])));
    let sandbox = Sandbox::with(&base(), &nested(128));
    sandbox.run("base head").exits(0);
    sandbox
        .bundle("head", &nested(129))
        .run("base head")
        .refuses("limit-exceeded", &[HEALTH, "128"]);
    let three = zip(&entry("two.zip", zip(&entry("three.tgz", tar_gz(&head().files())))));
    sandbox
        .write("x", three)
        .run("base x")
        .refuses("limit-exceeded", &["x/two.zip/three.tgz", "nested 2 deep"]);
}

#[test]
fn a_large_unused_layer_is_checked_by_size_unless_a_receipt_needs_its_digest() {
    let mut files = head().bare();
    files.insert(KERNEL.to_owned(), vec![b' '; 17 << 20]);
    let sandbox = Sandbox::with(&base(), &head());
    sandbox
        .files("x", &with_manifest(files, "run_b"))
        .write(&format!("x/{KERNEL}"), vec![b'x'; 17 << 20]);
    sandbox.run("base x").exits(0);
    sandbox.run("base x --receipt r.json").refuses("digest-mismatch", &[KERNEL]);
    sandbox
        .write(&format!("x/{KERNEL}"), vec![b' '; (17 << 20) - 1])
        .run("base x")
        .refuses("digest-mismatch", &["size"]);
}

/// Runs the binary under a 2 GiB address limit.
#[cfg(target_os = "linux")]
fn capped(sandbox: &Sandbox, arguments: &str) -> Ran {
    sandbox.shell(&format!("ulimit -v 2097152; assay-diff {arguments}"))
}

#[test]
#[cfg(target_os = "linux")]
fn a_document_of_tiny_values_is_refused() {
    let mut files = head().bare();
    let health = String::from_utf8_lossy(&files[HEALTH]).replacen(
        '{',
        &format!("{{\"x\":[{}0],", "0,".repeat(8_000_000)),
        1,
    );
    files.insert(HEALTH.to_owned(), health.into());
    let sandbox = Sandbox::with(&base(), &head());
    capped(sandbox.files("x", &files), "gate base x")
        .refuses("limit-exceeded", &[HEALTH, "8 million JSON values"]);
}

#[test]
fn a_config_may_be_so_large_and_shows_so_many_problems() {
    let sandbox = Sandbox::with(&base(), &head());
    let comment = |bytes: usize| format!("#{}", "x".repeat(bytes - 1));
    sandbox.config(&comment(8 << 20)).run("gate base head").exits(0);
    sandbox
        .config(&comment((8 << 20) + 1))
        .run("gate base head")
        .refuses("limit-exceeded", &["assay-diff.toml", "8 MiB"]);
    let tables = format!("x-a = [{}]", "{a=0},".repeat(500_000));
    sandbox.config(&tables).run("gate base head").refuses("limit-exceeded", &["a million keys"]);
    let ran = sandbox
        .config(&"[[allow]]\nx = 1\n".repeat(5000))
        .run("gate base head")
        .refuses("more-problems", &["stopped checking"]);
    assert_eq!(ran.stderr.matches("unknown key").count(), 200);
}

#[test]
#[cfg(target_os = "linux")]
fn a_document_that_is_wrong_in_countless_ways_is_invalid() {
    let sandbox = Sandbox::new();
    let wrong = json!({ "items": { "allOf": vec![json!({ "type": "string" }); 100] } });
    sandbox
        .write("schema.json", wrong.to_string())
        .write("list.json", json!(vec![0; 100_000]).to_string());
    capped(&sandbox, "validate --schema schema.json list.json")
        .exits(1)
        .says(&["`[0]` in list.json", "too many violations"]);

    let members: serde_json::Value = (0..100_000).map(|n| (n.to_string(), 0)).collect();
    let wrong = json!({ "additionalProperties": wrong["items"] });
    sandbox.write("schema.json", wrong.to_string()).write("object.json", members.to_string());
    sandbox.write("one.json", r#"{"a":0}"#);
    capped(&sandbox, "validate --schema schema.json object.json one.json").exits(1).says(&[
        "`0` in object.json",
        "too many violations",
        "`a` in one.json",
    ]);

    sandbox.write("text.json", "\"a\"").write("numbers.ndjson", "1\n".repeat(2000));
    for keyword in ["allOf", "anyOf"] {
        let step = |n: usize| {
            (
                n.to_string(),
                json!({ keyword: vec![json!({ "$ref": format!("#/$defs/{}", n + 1) }); 2] }),
            )
        };
        let steps: serde_json::Value =
            (0..40).map(step).chain([("40".to_owned(), json!({ "type": "string" }))]).collect();
        sandbox.write("schema.json", json!({ "$ref": "#/$defs/0", "$defs": steps }).to_string());
        capped(&sandbox, "validate --schema schema.json text.json").exits(0);
        capped(&sandbox, "validate --schema schema.json numbers.ndjson")
            .exits(1)
            .says(&["too many violations"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn references_that_multiply_are_found_however_they_lead() {
    let sandbox = Sandbox::new();
    // Forty steps, each of which refers twice to the next, and then a schema that nothing passes.
    let chain = |step: &dyn Fn(usize) -> serde_json::Value, last: serde_json::Value| {
        let steps = (0..40).map(step).chain([last]).enumerate();
        let steps: serde_json::Value = steps.map(|(n, step)| (format!("s{n}"), step)).collect();
        json!({ "items": { "$ref": "#/$defs/s0" }, "$defs": steps })
    };
    let next = |n: usize| json!({ "$ref": format!("#/$defs/s{}", n + 1) });
    let by_condition = |n| json!({ "if": true, "then": next(n), "allOf": [next(n)] });
    let by_anchor = |n: usize| {
        let next = json!({ "$dynamicRef": format!("#a{}", n + 1) });
        json!({ "$dynamicAnchor": format!("a{n}"), "oneOf": [next, next] })
    };
    sandbox.write("list.json", "[0]").write("empty.json", "[]");
    sandbox.write("outer.json", r#"{ "$ref": "schema.json" }"#);
    for schema in [
        chain(&by_condition, json!(false)),
        chain(&by_anchor, json!({ "$dynamicAnchor": "a40", "not": {} })),
    ] {
        sandbox.write("schema.json", schema.to_string());
        for file in ["schema.json", "outer.json"] {
            capped(&sandbox, &format!("validate --schema {file} empty.json")).exits(0);
            capped(&sandbox, &format!("validate --schema {file} list.json"))
                .exits(1)
                .says(&["multiply too fast"]);
        }
    }

    // A schema that refers to itself only for the values inside is no such thing.
    let tree = json!({ "type": "array", "items": { "allOf": [{ "$ref": "#" }] } });
    sandbox.write("schema.json", tree.to_string());
    capped(&sandbox, "validate --schema schema.json list.json")
        .exits(1)
        .says(&["`[0]` in list.json"]);
}
