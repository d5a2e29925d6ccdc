//! `assay-diff validate`

use serde_json::{Value, json};

use crate::support::*;

/// One of everything that `validate` knows.
fn everything() -> Sandbox {
    let sandbox = Sandbox::with(&base(), &head().read("/a").read("/b").tool("rm", "deny"));
    sandbox
        .bundle("denied", &Run::new("run_c", "x").tool("read_file", "deny"))
        .write("packed", zip(&under("", &base().files())));
    let commands = [
        "init base",
        "baseline base",
        "base head -o clean",
        "base denied --same-runtime -o same",
        "base base --same-runtime -o equal",
        "gate head -o verdict --receipt receipt",
    ];
    commands.iter().for_each(|command| drop(sandbox.run(command)));
    sandbox
        .bundle("lossy", &head().set(HEALTH, "ringbuf_drops", 1))
        .run("base lossy -o partial")
        .exits(3);
    sandbox
}

fn codes(ran: &Ran) -> Vec<String> {
    let violations = ran.json()["inputs"][0]["violations"].as_array().unwrap().clone();
    violations.iter().map(|it| it["code"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_kind_is_told_by_its_content() {
    let sandbox = everything();
    sandbox.write("a", sandbox.read("assay-diff.toml")).write("b", sandbox.read("assay-diff.lock"));
    sandbox
        .write("c", utf16(&sandbox.read(&format!("head/{KERNEL}"))))
        .write("d", sandbox.read("head/manifest.json"));
    let report = sandbox
        .run("validate head packed clean partial same equal verdict receipt a b c d")
        .exits(0)
        .json();
    let kinds: Vec<_> = report["inputs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["kind"].as_str().unwrap())
        .collect();
    let (cross, same) = ("cross-runtime-diff", "same-runtime-diff");
    assert_eq!(
        kinds,
        [
            "bundle", "bundle", cross, cross, same, same, "verdict", "receipt", "config", "lock",
            "artifact", "artifact"
        ]
    );
    sandbox
        .pipe(&tar_gz(&base().files()), "validate - --format text")
        .exits(0)
        .prints(&["<stdin>: valid bundle"]);
    sandbox.write("other", "{}").run("validate other").refuses("unknown-document", &["--schema"]);
    sandbox.run("validate clean nowhere").exits(2).says(&["nowhere"]);
}

#[test]
fn each_rule_of_a_document_can_be_broken() {
    let sandbox = everything();
    let outcome = |id, head| json!({ "tool_call_id": id, "base": "allow", "head": head });
    let breaks = [
        ("clean", "/scope/cross_runtime", json!(false), "schema-violation"),
        ("clean", "/head_runtime", json!("s5_openai_agents"), "schema-violation"),
        ("clean", "/surface/filesystem_paths/added", json!(["/a", "/a"]), "schema-violation"),
        ("clean", "/surface/filesystem_paths/added", json!(["/b", "/a"]), "unsorted"),
        ("clean", "/surface/filesystem_paths/removed", json!(["/b"]), "overlap"),
        ("clean", "/surface/process_execs/removed", json!(["1.0"]), "sdk-leak"),
        ("partial", "/status", json!("partial:correlation"), "contradiction"),
        ("partial", "/preconditions/head_health_clean", json!(true), "contradiction"),
        ("same", "/preconditions/base_health_clean", json!(false), "contradiction"),
        ("same", "/binding_ids/added", json!(["call_0"]), "overlap"),
        ("same", "/policy_outcomes/changed", json!([]), "inconsistent-outcomes"),
        ("same", "/policy_outcomes/changed/0", outcome("call_9", "deny"), "contradiction"),
        ("same", "/policy_outcomes/changed/0", outcome("call_0", "allow"), "contradiction"),
        ("equal", "/notes", json!([]), "contradiction"),
        ("verdict", "/verdict", json!("pass"), "contradiction"),
        ("verdict", "/counts/findings", json!(0), "contradiction"),
        ("verdict", "/findings/0/value", json!("/other"), "contradiction"),
        ("receipt", "/lock/text", json!(""), "contradiction"),
        ("receipt", "/lock", Value::Null, "contradiction"),
        ("receipt", "/job", json!("same-runtime-diff"), "contradiction"),
    ];
    for (name, pointer, value, code) in breaks {
        let mut document = sandbox.json(name);
        *document.pointer_mut(pointer).unwrap() = value;
        assert_eq!(
            codes(&sandbox.write("x", document.to_string()).run("validate x").exits(1)),
            [code],
            "{pointer}"
        );
    }
    sandbox.edit("assay-diff.lock", "read \"/etc/hosts", "write \"/etc/hosts");
    assert_eq!(codes(&sandbox.run("validate assay-diff.lock").exits(1)), ["unsorted"]);
}

#[test]
fn every_violation_comes_at_once_with_its_span() {
    let sandbox = everything();
    sandbox.edit("clean", "\"/a\"", "\"/c\"").edit(
        "clean",
        "\"status\"",
        "\"extra\": 1,\n  \"status\"",
    );
    let line = |text: &str| {
        sandbox.read("clean").lines().position(|line| line.contains(text)).unwrap() + 1
    };
    let places = [format!("clean:{}:12]", line("extra")), format!("clean:{}:9]", line("\"/b\""))];
    sandbox.run("validate clean --format text").exits(1).prints(&[
        &places[0],
        &places[1],
        "invalid cross-runtime diff, 2 problems",
    ]);
    assert_eq!(
        codes(&sandbox.write("cut", &sandbox.read("clean")[..300]).run("validate cut").exits(1)),
        ["bad-json"]
    );
}

#[test]
fn each_rule_of_a_bundle_can_be_broken() {
    let mut renamed = base().files();
    renamed.insert(
        MANIFEST.to_owned(),
        String::from_utf8_lossy(&renamed[MANIFEST])
            .replacen("\"path\":\"", "\"path\":\"x", 1)
            .into(),
    );
    let mut edited = base().files();
    edited.get_mut(POLICY).unwrap().push(b' ');
    let breaks = [
        (edited, "digest-mismatch"),
        (renamed, "contradiction"),
        (base().set(KERNEL, "event_type", 4).files(), "contradiction"),
        (base().unset(KERNEL, "pid").files(), "schema-violation"),
        (base().set(SDK, "event_type", "other").files(), "schema-violation"),
        (base().set(HEALTH, "capture_origin", "mars").files(), "schema-violation"),
        (base().set(POLICY, "tool", 7).files(), "wrong-type"),
        (base().set(KERNEL, "run_id", "run_x").files(), "run-id-mismatch"),
        (base().event("connect", "10.0.0.1:1", json!({})).files(), "layer-mismatch"),
        (base().listed("filesystem_paths", "/x").files(), "layer-mismatch"),
        (base().listed("mcp_tools", "x").files(), "layer-mismatch"),
        (base().set(SURFACE, "policy_decisions", json!([])).files(), "layer-mismatch"),
        (base().set(HEALTH, "kernel_layer", "absent").files(), "layer-mismatch"),
    ];
    let sandbox = Sandbox::new();
    for (files, code) in breaks {
        let mut found = codes(&sandbox.files("x", &files).run("validate x").exits(1));
        found.dedup();
        assert_eq!(found, [code]);
    }
}

fn against(schema: &Value, instance: &str) -> Ran {
    Sandbox::new()
        .write("s.json", format!("{schema:#}"))
        .write("x", instance)
        .run("validate --schema s.json x --format text")
}

#[test]
fn any_draft_checks_json_and_ndjson() {
    let draft_4 = json!({ "$schema": "http://json-schema.org/draft-04/schema#", "minimum": 0, "exclusiveMinimum": true });
    against(&draft_4, "1").exits(0);
    against(&draft_4, "0").exits(1);
    for draft in [
        "http://json-schema.org/draft-06/schema#",
        "http://json-schema.org/draft-07/schema#",
        "https://json-schema.org/draft/2019-09/schema",
        "https://json-schema.org/draft/2020-12/schema",
    ] {
        let schema =
            json!({ "$schema": draft, "properties": { "a/b": { "items": { "const": 1 } } } });
        against(&schema, "{\"a/b\": [1]}\n\n{\"a/b\": [1, 2]}\n{\"a/b\": [3]}").exits(1).prints(&[
            "x:3:13]",
            "x:4:10]",
            "invalid records, 2 problems",
        ]);
    }
    against(&json!({}), "").exits(1).prints(&["x is empty"]);
}

#[test]
fn a_failed_choice_shows_its_closest_branch() {
    let branch = |tag, field: &str| json!({ "type": "object", "properties": { "kind": { "const": tag }, field: { "type": "integer" } }, "required": [field, "id"] });
    for keyword in ["oneOf", "anyOf"] {
        let schema = json!({ keyword: [{ "type": "string" }, branch("file", "size"), branch("net", "port")] });
        let ran = against(&schema, r#"{"kind": "net", "port": "443", "size": 1}"#)
            .exits(1)
            .prints(&["`port`", "x:1:25]", "number 3 of 3"]);
        assert!(!ran.stdout.contains("`kind`"));
    }
}

#[test]
fn references_are_local_files_and_never_the_network() {
    let sandbox = Sandbox::new();
    sandbox
        .write("my rules/parts/n.json", r#"{"$defs": {"n": {"type": "integer"}}}"#)
        .write("x", "[\"1\"]");
    for id in [json!({}), json!({ "$id": "https://example.com/rules/s.json" })] {
        let mut schema = id;
        schema["items"] = json!({ "$ref": "parts/n.json#/$defs/n" });
        sandbox
            .write("my rules/s.json", schema.to_string())
            .run_in("my rules", "validate --schema s.json ../x")
            .exits(1)
            .says(&["integer"]);
    }
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    for target in [
        format!("http://{}/s.json", server.local_addr().unwrap()),
        "absent.json".to_owned(),
        "#/$defs/absent".to_owned(),
    ] {
        against(&json!({ "items": { "$ref": target } }), "[]")
            .refuses("bad-schema", &["s.json:3:13]"]);
    }
    assert!(server.accept().is_err());
}

#[test]
fn an_invalid_schema_is_exit_2_with_a_span_and_a_fix() {
    let mixed = json!({ "$schema": "https://json-schema.org/draft/2020-12/schema", "items": { "minimum": 0, "exclusiveMinimum": true } });
    against(&mixed, "[]").refuses("bad-schema", &["s.json:4:25]", "\"exclusiveMinimum\": 0"]);
    against(&json!({ "type": "strin" }), "1").refuses("bad-schema", &["s.json:2:11]"]);
    against(&json!({ "pattern": "(" }), "1").refuses("bad-schema", &["s.json:2:14]"]);
    against(&json!({ "$schema": "urn:example:mine" }), "1")
        .refuses("bad-schema", &["s.json:2:14]"]);
}
