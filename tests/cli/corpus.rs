//! The conformance corpus, the real bundles and other people's schemas, read in place from
//! `ASSAY_DIFF_SHARED` or `../shared`. Asked for without them, these fail.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::gate_table::Usual;
use crate::support::*;
use crate::{gate_table, reports};

fn shared(path: &str) -> PathBuf {
    let root =
        std::env::var_os("ASSAY_DIFF_SHARED").map_or(repository().join("../shared"), PathBuf::from);
    root.join(path)
        .canonicalize()
        .unwrap_or_else(|_| panic!("{path} is missing from {}", root.display()))
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn run(sandbox: &Sandbox, command: &str, paths: &[&Path]) -> Ran {
    Ran::of(sandbox.command(BINARY).args(command.split(' ')).args(paths))
}

const ROOT: &str = "/opt/actions-runner/_work/assay/assay";
const LIVE: Usual = Usual {
    writes: &[
        "<run>/sdk-events.ndjson",
        "<work>/fixture-input.txt",
        "<work>/fixture-output.txt",
        "<work>/run-meta.json",
        "<work>/tool-calls.ndjson",
    ],
    tools: &["read_file", "write_file"],
};
const OFFLINE: Usual = Usual {
    writes: &[
        "<run>/sdk-events.ndjson",
        "<run>/trace.json",
        "<work>/openai-agents-input.txt",
        "<work>/tampering-target.txt",
    ],
    tools: &["read_file"],
};
/// Each repeat pair's name, its file ending, the folder of its runs, and what they do.
const PAIRS: [(&str, &str, &str, &Usual); 3] = [
    ("openai", ".tar.gz", "arm-a-openai-runs", &LIVE),
    ("gemini", ".tar.gz", "arm-b-gemini-runs", &LIVE),
    ("offline", "", "arm-c-runs", &OFFLINE),
];

/// Each pair in both directions, with a hand-written config that has no `allow`.
fn pairs() -> impl Iterator<Item = ([PathBuf; 2], [Run; 2], String, &'static Usual)> {
    PAIRS.into_iter().flat_map(|pair| [[1, 2], [2, 1]].map(|order| (pair, order))).map(|((name, ending, runs, usual), order)| {
        let paths = order.map(|number| shared(&format!("corpus/real/{name}-{number}{ending}")));
        let loaded = paths.each_ref().map(|path| {
            let file = |name: &str| (name.to_owned(), std::fs::read(path.join(name)).unwrap());
            let names = [HEALTH, SURFACE, CORRELATION, EVENTS, KERNEL, POLICY, SDK];
            let files = if path.is_dir() { names.map(file).into() } else { untar_gz(&std::fs::read(path).unwrap()) };
            Run::from_files(&files, |id| format!("{ROOT}/{runs}/{id}/workdir/"))
        });
        let folder = format!("{ROOT}/{runs}/{{run_id}}");
        (paths, loaded, format!("[roots]\nwork = '{folder}/workdir/'\nrun = '{folder}/'\n[network]\nequivalent_ports = [0, 443]"), usual)
    })
}

#[test]
#[ignore = "needs the corpus"]
fn every_case_holds_byte_for_byte() {
    let cases = read_json(&shared("corpus/cases.json"));
    let strings = |list: &Value| {
        Vec::from_iter(
            list.as_array().into_iter().flatten().map(|it| it.as_str().unwrap().to_owned()),
        )
    };
    assert_eq!(cases.as_array().unwrap().len(), 28);
    for case in cases.as_array().unwrap() {
        let ran = Ran::of(
            Sandbox::new()
                .command(BINARY)
                .current_dir(shared("corpus"))
                .args(strings(&case["args"])),
        );
        let expected = case["expected"]
            .as_str()
            .map(|path| std::fs::read_to_string(shared("corpus").join(path)).unwrap());
        assert_eq!(
            (ran.code.map(i64::from), &ran.stdout),
            (case["exit"].as_i64(), &expected.unwrap_or_default()),
            "{}",
            case["name"]
        );
        strings(&case["error_names"]).iter().for_each(|name| assert_has(&ran.stderr, &[name]));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn our_clean_schema_is_the_specification_apart_from_annotations() {
    fn bare(schema: Value) -> Value {
        match schema {
            Value::Object(members) => {
                let kept = members
                    .into_iter()
                    .filter(|(key, _)| !["$id", "title", "description"].contains(&key.as_str()));
                kept.map(|(key, value)| (key, bare(value))).collect()
            }
            Value::Array(items) => items.into_iter().map(bare).collect(),
            other => other,
        }
    }
    let theirs = read_json(&shared("schemas/cross-runtime-diff-v0-clean.schema.json"));
    assert_eq!(bare(Sandbox::new().run("schema clean").json()), bare(theirs));
}

#[test]
#[ignore = "needs the corpus"]
fn real_repeat_runs_pass_and_every_change_to_them_is_caught() {
    for ([first, second], runs, config, usual) in pairs() {
        assert_eq!(
            run(Sandbox::new().config(&config), "gate", &[&first, &second]).exits(0).stderr,
            ""
        );
        gate_table::assert_against_a_base(&runs[0], &runs[1], &config, usual);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn one_real_run_is_enough_for_a_gate_that_hides_nothing() {
    for ([first, second], runs, _, usual) in pairs() {
        let locks = [[&first, &second], [&second, &first]].map(|[one, other]| {
            let sandbox = Sandbox::new();
            run(&sandbox, "init", &[one]).exits(0);
            run(&sandbox, "baseline", &[one]).exits(0);
            run(&sandbox, "gate", &[other]).exits(0);
            sandbox.read("assay-diff.lock")
        });
        assert!(locks[0] == locks[1] && !locks[0].contains(&runs[0].id));
        gate_table::assert_against_a_lock(&runs[0], &runs[1], usual);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_expected_file_and_real_bundle_validates() {
    let children =
        |folder| std::fs::read_dir(shared(folder)).unwrap().map(|entry| entry.unwrap().path());
    let expected = children("corpus/cases")
        .map(|case| case.join("expected.json"))
        .filter(|path| path.exists());
    let all: Vec<_> = expected.chain(children("corpus/real")).collect();
    let ran =
        run(&Sandbox::new(), "validate", &all.iter().map(PathBuf::as_path).collect::<Vec<_>>())
            .exits(0);
    assert!(all.len() > 20);
    assert_eq!(ran.says(&["no-sdk-1"]).stderr.matches("digest-restored").count(), 1);
}

#[test]
#[ignore = "needs the corpus"]
fn other_projects_schemas_load_unless_they_are_invalid() {
    let sandbox = Sandbox::new();
    let against = |name| {
        run(
            sandbox.write("x", "[]"),
            "validate x --schema",
            &[&shared(&format!("schemas/{name}.schema.json"))],
        )
    };
    against("replay-block")
        .refuses("bad-schema", &["replay-block.schema.json:", "\"exclusiveMinimum\": 0"]);
    for name in [
        "redteam-graph",
        "wall-response",
        "anchorcell-v2",
        "sarif-2.1.0",
        "cross-runtime-diff-v0-clean",
    ] {
        against(name).exits(1).says(&["schema-violation"]);
    }
}

#[test]
#[ignore = "needs the corpus, and xmllint"]
fn reports_hold_to_the_sarif_schema_and_the_junit_xsd() {
    let sandbox = reports::hostile();
    sandbox.bundle("crashed", &base().crashed());
    for (bundles, code) in
        [("base head", 1), ("base crashed", 3), ("base base", 0), ("base nowhere", 2), ("", 2)]
    {
        if bundles.is_empty() {
            // A suite, with a finding in one scenario and an error in the other.
            let script =
                "assay-diff init --scenario a --record -- sh -c 'test ! -e extra || touch new'
                touch extra; echo '[scenario.b]' >> assay-diff.toml";
            sandbox.shell(script).exits(0);
        }
        sandbox.run(&format!("gate {bundles} {}", reports::REPORTS)).exits(code);
        run(&sandbox, "validate r.sarif --schema", &[&shared("schemas/sarif-2.1.0.schema.json")])
            .exits(0);
        Ran::of(
            sandbox
                .command("xmllint")
                .args(["--noout", "--nonet", "r.xml", "--schema"])
                .arg(shared("schemas/junit-10.xsd")),
        )
        .exits(0);
        sandbox.remove("assay-diff.toml");
    }
}
