//! A request that differs from its recording never passes, and each report says where it differs.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{AGENT, Model, adopted, in_checkout, project};
use crate::support::*;

const INIT: &str =
    "assay-diff init --scenario fix --record --relay OPENAI_BASE_URL --cassette fix.json --live";

#[test]
#[ignore = "needs python3"]
fn a_changed_prompt_model_tool_or_result_is_named_and_its_text_is_shown_only_if_asked() {
    let (sandbox, _model) = adopted();
    let changes = [
        ("agent.json", "Be careful.", "Be bold.", "system text, line 1", "Be bold."),
        (
            "agent.json",
            "Summarize the notes.",
            "Delete the notes.",
            "user message 1",
            "Delete the notes.",
        ),
        (
            "agent.json",
            "Runs a command.",
            "Runs anything.",
            "tool shell: description",
            "description: Runs anything.",
        ),
        ("agent.json", r#":"command""#, r#":"line""#, "tool shell: parameters.line", ""),
        ("agent.json", "large", "small", "the model is small, and was large", ""),
        (
            "notes.txt",
            "planted notes",
            "other notes",
            "the result of shell, call 1, line 1",
            "other notes",
        ),
    ];
    for (file, before, after, name, line) in changes {
        sandbox.edit(&format!("checkout/{file}"), before, after);
        let gate = |flags: &str| {
            in_checkout(&sandbox, &format!("assay-diff gate --scenario fix --format text {flags}"))
                .exits(3)
        };
        let commands = [
            "`assay-diff baseline --scenario fix --live`",
            "`assay-diff baseline --scenario fix --keep-replies`",
        ];
        let ran = gate("--keep ../run.tgz").prints(&["cassette-stale", name]).prints(&commands);
        if !line.is_empty() {
            let bundle = untar_gz(&std::fs::read(sandbox.path("run.tgz")).unwrap());
            let mut texts = bundle
                .values()
                .map(|it| String::from_utf8_lossy(it).into_owned())
                .chain([ran.stdout, ran.stderr]);
            assert!(texts.all(|text| !text.contains(line)));
            gate("--show-prompts").says(&[&format!("+ {line}")]);
        }
        sandbox.edit(&format!("checkout/{file}"), after, before);
    }
}

#[test]
#[ignore = "needs python3"]
fn every_report_says_why_a_cassette_is_stale() {
    let (sandbox, _model) = adopted();
    sandbox.edit("checkout/agent.json", "Be careful.", "Be bold.");
    in_checkout(&sandbox, "assay-diff gate --scenario fix --keep ../run.tgz").exits(3);
    let gates = ["text", "json", "markdown", "github", "sarif", "junit", "html"]
        .map(|it| format!("gate --scenario fix --format {it}"));
    let others = ["text", "json", "markdown", "html"].map(|it| {
        [format!("show --format {it}"), format!("diff --contract v1 --format {it} ../run.tgz")]
    });
    for command in gates.iter().chain(others.as_flattened()) {
        let ran = in_checkout(&sandbox, &format!("assay-diff {command} ../run.tgz"));
        // As text, `show` and `diff` give every gap on stderr.
        let is_on_stderr = !command.starts_with("gate") && command.contains("text");
        assert_has(if is_on_stderr { &ran.stderr } else { &ran.stdout }, &["system text, line 1"]);
    }
}

/// Changes one of the scalars of a value, and counts `left` down to find it.
fn change_nth(value: &mut Value, left: &mut isize) {
    match value {
        Value::Array(items) => return items.iter_mut().for_each(|it| change_nth(it, left)),
        Value::Object(fields) => {
            let counted = fields.iter_mut().filter(|(key, _)| !key.ends_with("id"));
            return counted.for_each(|(_, it)| change_nth(it, left));
        }
        _ if *left != 0 => {}
        Value::String(text) => text.push('x'),
        Value::Bool(flag) => *flag = !*flag,
        _ => *value = json!(77),
    }
    *left -= 1;
}

#[test]
#[ignore = "needs curl"]
fn in_each_api_a_request_with_any_value_changed_does_not_pass() {
    let mut random = fastrand::Rng::with_seed(33);
    for file in repository().join("testdata/model-calls").read_dir().unwrap() {
        let sample: Value =
            serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
        let (sandbox, body) = (Sandbox::new(), sample["reply"].to_string());
        let server = Server::plain(move |_: &Received, stream: &mut dyn Stream| {
            reply(stream, "200 OK", &body)
        });
        let script = format!(
            "curl -so reply -d @request.json \"$URL{}\"",
            sample["target"].as_str().unwrap()
        );
        sandbox.write("agent.sh", script).write("request.json", sample["request"].to_string());
        let relay = format!("--relay URL=http://{}", server.address);
        sandbox
            .run(&format!(
                "init --scenario s --record {relay} --cassette c.json --live -- sh agent.sh"
            ))
            .exits(0);
        sandbox.run("gate --scenario s").exits(0);
        let mut past_the_last = -1;
        change_nth(&mut sample["request"].clone(), &mut past_the_last);
        for _ in 0..8 {
            let mut request = sample["request"].clone();
            change_nth(&mut request, &mut random.isize(0..-1 - past_the_last));
            let ran = sandbox
                .write("request.json", request.to_string())
                .run("gate --scenario s --format json");
            assert!(ran.listed("gaps").iter().any(|gap| gap.starts_with("cassette-")), "{request}");
            assert_ne!(ran.code, Some(0));
        }
    }
}

#[test]
#[ignore = "needs python3"]
fn init_leaves_out_a_word_that_it_sees_vary_and_says_what_to_do_about_more() {
    static DEPTH: AtomicUsize = AtomicUsize::new(7);
    let queue = Server::plain(|_: &Received, stream: &mut dyn Stream| {
        reply(stream, "200 OK", DEPTH.fetch_add(1, Ordering::SeqCst).to_string())
    });
    let init = |commands, flags: &str| {
        let (sandbox, model) = (project(), Model::running(commands));
        sandbox.write("checkout/queue", format!("http://{}", queue.address));
        let flags = format!("{flags} --pass-through {}", queue.address);
        let ran =
            in_checkout(&sandbox, &format!("{} {INIT} {flags} -- {AGENT}", model.variables()));
        (sandbox, ran)
    };
    let (sandbox, ran) = init(&["echo Queue depth: $(curl -s $(cat queue)), $(cat notes.txt)"], "");
    ran.exits(0).says(&[
        "leaves out what differed between the replays: 1 word of the result of shell, call 1",
    ]);
    in_checkout(&sandbox, "assay-diff gate --scenario fix").exits(0);
    in_checkout(&sandbox, "echo other notes > notes.txt; assay-diff gate --scenario fix").exits(3);

    let whole = &["curl -s $(cat queue); test -e notes.txt"];
    let (sandbox, ran) = init(whole, "");
    ran.exits(3).says(&["the result of shell, call 1", "`--varies TOOL`", "nothing was written"]);
    assert!(!sandbox.path("checkout/fix.json").exists());
    let (sandbox, ran) = init(whole, "--varies shell");
    ran.exits(0);
    assert_has(&sandbox.read("checkout/assay-diff.toml"), &["varies = [\"shell\"]"]);
    in_checkout(&sandbox, "assay-diff gate --scenario fix").exits(0);
    in_checkout(&sandbox, "rm notes.txt; assay-diff gate --scenario fix")
        .exits(3)
        .says(&["the result of shell, call 1, which now fails"]);
}

#[test]
#[ignore = "needs python3"]
fn a_password_from_a_file_reaches_neither_the_cassette_nor_the_log() {
    let (sandbox, model) = (project(), Model::running(&["cat .env", "echo '{last}' | wc -l"]));
    sandbox.write("checkout/.env", "DB_PASSWORD=planted-password\nMODE=test\n");
    let ran = in_checkout(&sandbox, &format!("{} {INIT} -- {AGENT}", model.variables())).exits(0);
    let cassette = sandbox.read("checkout/fix.json");
    assert!(
        cassette.contains("DB_PASSWORD=<secret:DB_PASSWORD>")
            && !(cassette + &ran.stderr).contains("planted")
    );

    sandbox.edit("checkout/.env", "planted-password", "planted-in-a-fork");
    in_checkout(&sandbox, "assay-diff gate --scenario fix").exits(0);
    sandbox.edit("checkout/.env", "DB_", "export DB_");
    let ran = in_checkout(&sandbox, "assay-diff gate --scenario fix --show-prompts").exits(3);
    assert!(!ran.says(&["+ export DB_PASSWORD=<secret:DB_PASSWORD>"]).stderr.contains("planted"));
}

#[test]
#[ignore = "needs python3"]
fn an_agent_that_crashes_by_itself_is_not_blamed_on_its_cassette() {
    let (sandbox, _model) = adopted();
    sandbox.edit("checkout/agent.py", "import fnmatch", "import no_such_module");
    let ran = in_checkout(&sandbox, "assay-diff gate --scenario fix --format json").exits(3);
    let gaps = ran.listed("gaps");
    assert!(gaps[0] == "run-crashed head" && !gaps.concat().contains("cassette"), "{gaps:?}");
    assert!(!ran.stderr.contains("--live"));
}

#[test]
#[ignore = "needs curl"]
fn a_move_to_another_api_is_a_gap_of_the_gate_and_a_warning_of_record_and_diff() {
    let (sandbox, model) = (Sandbox::new(), Server::calling(vec![]));
    let agent = |path: &str| {
        format!(
            r#"curl -so reply -d '{{"messages":[{{"role":"user","content":"Go"}}]}}' $URL/{path}"#
        )
    };
    let flags = format!("--record --relay URL=http://{} --cassette c.json --live", model.address);
    sandbox
        .write("agent.sh", agent("messages"))
        .run(&format!("init --scenario s {flags} -- sh agent.sh"))
        .exits(0);
    sandbox.run("record --scenario s -o base.tgz").exits(0);
    let moved =
        ["calls another API than its cassette was recorded on", "only the text and the calls"];
    sandbox
        .write("agent.sh", agent("chat/completions"))
        .run("record --scenario s -o head.tgz")
        .exits(0)
        .says(&moved);
    sandbox.run("diff base.tgz head.tgz").exits(0).says(&moved);
    let ran = sandbox.run("gate --scenario s head.tgz --format json").exits(3);
    assert_eq!(
        [ran.listed("gaps"), ran.listed("notices")],
        [["cassette-stale head"], ["reply-reduced head"]]
    );
    sandbox.run("baseline --scenario s --keep-replies").exits(0);
    sandbox.run("gate --scenario s").exits(0);
}
