//! Markdown, SARIF, JUnit and annotations.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::support::*;

pub const REPORTS: &str = "--report markdown=r.md --report sarif=r.sarif --report junit=r.xml --report github=r.log --report text=r.txt";

/// Each has the word EVIL where a reader would take it for more than text.
const HOSTILE: [&str; 14] = [
    "`EVIL`",
    "`` EVIL ```",
    "a|EVIL|b",
    "a\n\n# EVIL\n",
    "</details><img src=EVIL>",
    "@EVIL #12 www.EVIL.com",
    "[EVIL](https://example.com) {0}",
    "\u{1b}[2JEVIL\u{9b}",
    "\u{202e}EVIL\u{2066}",
    "::error::EVIL",
    "x\r::error::EVIL%0A::error::EVIL",
    "##[error]EVIL",
    "\u{0}\u{8}\u{ffff}]]>&EVIL",
    "a\\`EVIL\\",
];

/// Hostile text in every place that a report quotes.
pub fn hostile() -> Sandbox {
    let with_values = |run: Run, tag: &str| {
        HOSTILE.iter().fold(run, |run, value| {
            run.read(&format!("{value}{tag}"))
                .sdk_tool(&format!("{value}{tag}"))
                .connect(value)
                .exec(value)
        })
    };
    let head =
        with_values(Run::new("`EVIL`\n::error::##[x]", "gemini-google-genai").usual(), "new");
    let head = HOSTILE
        .iter()
        .fold(head, |run, value| run.tool(value, "deny"))
        .set(SDK, "sdk_version", "<b>EVIL</b>")
        .set(SDK, "sdk_name", "x");
    let sandbox = Sandbox::with(
        &with_values(base(), "old"),
        &head.exec("/new").set(CORRELATION, "ambiguities", vec![HOSTILE.concat()]),
    );
    sandbox.config("[[allow]]\nexecs = ['/new']\nreason = '<b>@EVIL</b>'\n[[never]]\nfiles = ['@EVIL', '*`*']\nreason = \"\\n# EVIL\"");
    sandbox
}

#[track_caller]
fn assert_inert(text: &str) {
    let is_live = |c: char| (c.is_control() && c != '\n') || "\u{202e}\u{2066}\u{ffff}".contains(c);
    assert!(!text.contains(is_live) && !text.contains("##["), "{text}");
    assert!(text.lines().all(|line| !line.trim_start().starts_with("::")), "{text}");
}

#[track_caller]
fn assert_only_in_code(markdown: &str) {
    assert_inert(markdown);
    let (mut in_block, mut in_code) = (false, 0);
    for event in Parser::new_ext(
        markdown,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_GFM,
    ) {
        match &event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Code(text) => in_code += text.matches("EVIL").count(),
            Event::Text(text) if in_block => in_code += text.matches("EVIL").count(),
            _ => assert!(!format!("{event:?}").contains("EVIL"), "{event:?} in:\n{markdown}"),
        }
    }
    assert!(in_code > 0 && in_code == markdown.matches("EVIL").count());
}

fn junit_cases(xml: &str) -> Vec<String> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let events = std::iter::from_fn(|| {
        Some(reader.read_event().unwrap()).filter(|it| *it != quick_xml::events::Event::Eof)
    });
    let names = events.filter_map(|event| match event {
        quick_xml::events::Event::Start(tag) | quick_xml::events::Event::Empty(tag) => {
            Some(format!("{tag:?}"))
        }
        _ => None,
    });
    names.filter(|tag| tag.contains("testcase classname")).collect()
}

#[test]
fn bundle_text_stays_text_in_every_format() {
    let sandbox = hostile();
    let gate = sandbox.run(&format!("gate base head {REPORTS}")).exits(1);
    assert!(
        gate.listed("findings").contains(&format!("new-tool {}new", HOSTILE[12])),
        "JSON keeps the exact text"
    );
    let diff =
        sandbox.run("base head --unchanged --report markdown=d.md --report text=d.txt").exits(3);
    for markdown in ["r.md", "d.md"] {
        assert_only_in_code(&sandbox.read(markdown));
    }
    let baseline = sandbox.remove("assay-diff.toml").run("baseline base").exits(0);
    let others = [
        sandbox.run("baseline head"),
        sandbox.run("init base head"),
        sandbox.run("validate head --format text"),
        baseline,
    ];
    for text in ["r.txt", "d.txt", "r.xml"]
        .map(|name| sandbox.read(name))
        .into_iter()
        .chain([gate.stderr, diff.stderr])
    {
        assert_inert(&text);
    }
    others.iter().for_each(|ran| assert_inert(&format!("{}{}", ran.stdout, ran.stderr)));
    assert!(junit_cases(&sandbox.read("r.xml")).len() >= 2 * HOSTILE.len());
    for line in sandbox.read("r.log").lines() {
        let (command, message) = line.strip_prefix("::").unwrap().split_once("::").unwrap();
        assert!(!command.contains("EVIL"));
        assert_inert(&message.replace("%0A", "\n"));
    }
    assert!(
        sandbox.json("r.sarif")["runs"][0]["results"]
            .as_array()
            .unwrap()
            .iter()
            .all(|it| !it["message"].to_string().contains("L]("))
    );
}

#[test]
fn unusable_input_replaces_the_reports_that_ci_shows() {
    let sandbox = Sandbox::with(&base(), &head());
    sandbox.run(&format!("gate base head {REPORTS}")).exits(0);
    sandbox.bundle("head", &head().set(HEALTH, "kernel_layer", HOSTILE.concat()));
    assert_inert(
        &sandbox
            .run(&format!("gate base head {REPORTS}"))
            .refuses("unknown-value", &[HEALTH])
            .stderr,
    );
    assert_only_in_code(&sandbox.read("r.md"));
    assert_has(&sandbox.read("r.md"), &["assay-diff: error", HEALTH]);
    assert_has(&sandbox.read("r.xml"), &["errors=\"1\"", "<error type=\"unknown-value\""]);
    assert_has(&sandbox.read("r.log"), &["::error title=assay-diff%3A unknown-value::"]);
}

#[test]
fn markdown_leads_with_the_verdict_and_folds_the_rest() {
    let sandbox = Sandbox::with(&base().read("/gone"), &head().write("$W/new").exec("/ok"));
    let markdown = sandbox
        .config("[[allow]]\nexecs = ['/ok']\nreason = 'Fine'")
        .run("gate base head --format markdown")
        .exits(1)
        .stdout;
    let parts = [
        "assay-diff: fail",
        "| Files written | **1** |",
        "`<work>/new`",
        "--allow-new",
        "<summary>Allowed",
        "<summary>Removed",
        "<summary>Not observed",
    ];
    assert!(
        parts
            .map(|part| markdown.find(part).unwrap_or_else(|| panic!("no {part} in {markdown}")))
            .is_sorted()
    );
    sandbox.bundle("head", &head().crashed()).run(&format!("gate base head {REPORTS}")).exits(3);
    assert_has(&sandbox.read("r.md"), &["inconclusive", "To get a real answer", "record it again"]);
    assert_has(&sandbox.read("r.xml"), &["failures=\"0\" errors=\"1\""]);
}

#[test]
fn thirty_thousand_paths_fit_every_limit_and_hide_nothing_serious() {
    let paths = (0..30_000).map(|n| format!("/d{}/e{}/{}{n}", n % 500, n % 7, "x".repeat(60)));
    let head = head()
        .set(SURFACE, "filesystem_paths", paths.collect::<Value>())
        .read("/z/.ssh/id")
        .exec("/z/sh");
    let sandbox = Sandbox::with(&base(), &head);
    sandbox
        .config("[[never]]\nfiles = ['**/.ssh/**']\nreason = 'r'")
        .run(&format!("gate base head -o /dev/null {REPORTS}"))
        .exits(1);
    sandbox.run("base head -o /dev/null --report markdown=d.md").exits(0);
    for name in ["r.md", "r.sarif", "r.xml", "r.log", "r.txt", "d.md"] {
        assert_has(&sandbox.read(name), &["/z/sh", "not shown"]);
    }
    assert!(sandbox.read("r.md").len() < 65_000 && sandbox.read("d.md").len() < 65_000);
    assert_has(
        &sandbox.read("r.md"),
        &["1 forbidden capability, 30001 new capabilities", "/z/.ssh/id", "Change the agent"],
    );
    assert_eq!(sandbox.read("r.log").matches("::error ").count(), 10);
    let cases = junit_cases(&sandbox.read("r.xml"));
    assert_eq!(BTreeSet::from_iter(&cases).len(), cases.len());
    let results = sandbox.json("r.sarif")["runs"][0]["results"].as_array().unwrap().clone();
    assert_eq!(
        results
            .iter()
            .map(|it| it["partialFingerprints"].to_string())
            .collect::<BTreeSet<_>>()
            .len(),
        5_000
    );
}

#[test]
fn findings_point_at_real_lines_from_the_repository_root() {
    let sandbox = Sandbox::with(&base(), &head().exec("/bin/sh").write("$W/new"));
    sandbox
        .write(
            "my agent/assay-diff.toml",
            "version = 1\n\n[[never]]\nexecs = ['/bin/sh']\nreason = 'r'\n",
        )
        .write("my agent/src/x", "");
    sandbox.run_in("my agent/src", "baseline ../../base").exits(0);
    let places = |bundles: &str| {
        let sarif = sandbox
            .run_in("my agent/src", &format!("gate {bundles} --format sarif"))
            .exits(1)
            .json();
        let places = sarif["runs"][0]["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["locations"][0]["physicalLocation"]);
        places
            .map(|it| json!([it["artifactLocation"]["uri"], it["region"]["startLine"]]))
            .collect::<Value>()
    };
    let write_line = sandbox
        .read("my agent/assay-diff.lock")
        .lines()
        .position(|line| line.starts_with("write"))
        .unwrap()
        + 1;
    assert_eq!(
        places("../../head"),
        json!([["my%20agent/assay-diff.toml", 3], ["my%20agent/assay-diff.lock", write_line]])
    );
    assert_eq!(places("../../base ../../head")[1], json!(["my%20agent/assay-diff.toml", 1]));
    sandbox
        .run_in("my agent/src", "gate ../../head --format github")
        .prints(&["::error file=my agent/assay-diff.toml,line=3,"]);
}
