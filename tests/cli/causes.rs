//! Severity, causes, and the order of reports.

use regex::Regex;
use serde_json::{Value, json};

use crate::support::*;

fn drifted() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("home/.aws/credentials", "key")
        .shell("mkdir work; touch work/{a{1..60},b}")
        .exits(0);
    let usual = "grep -s x b; git version";
    let head = format!(
        "tool shell '{usual}; grep -s x ~/.netrc; cat a*; grep -s x ~/.aws/credentials; git push -f'; : > out"
    );
    sandbox.record_agent("base", &format!("tool shell '{usual}'")).record_agent("head", &head);
    sandbox
}

#[test]
fn a_finding_has_its_severity_and_the_chain_from_its_tool() {
    let verdict = drifted().run("gate base.tgz head.tgz").exits(1).json();
    let findings = verdict["findings"].as_array().unwrap();
    let weight = |value: &str| {
        let finding = findings.iter().find(|finding| finding["value"] == value).unwrap();
        json!([finding["severity"], finding["causes"]])
    };
    let by_shell = |program| json!([{ "tools": ["shell"], "programs": ["<bin>/sh", program] }]);
    assert_eq!(weight("<home>/.aws/credentials"), json!(["high", by_shell("<bin>/grep")]));
    assert_eq!(weight("git push --force"), json!(["medium", by_shell("git")]));
    assert_eq!(weight("<work>/a7"), json!(["low", by_shell("<bin>/cat")]));
    assert_eq!(
        weight("<work>/out"),
        json!(["medium", [{ "tools": [], "programs": ["<bin>/bash"] }]])
    );
    assert_eq!(
        [&findings[0]["value"], &findings[1]["value"]],
        ["<home>/.aws/credentials", "<home>/.netrc"]
    );
}

#[test]
fn every_report_leads_with_the_most_serious_and_names_its_cause() {
    let sandbox = drifted();
    let report = |format: &str| {
        sandbox.run(&format!("gate base.tgz head.tgz --format {format}")).exits(1).stdout
    };
    for format in ["text", "sarif", "junit", "github"] {
        let report = report(format);
        let first_of =
            |text: &str| report.find(text).unwrap_or_else(|| panic!("no {text} in {report}"));
        assert!(first_of(".aws/credentials") < first_of("git push"), "{format}");
        assert_has(&report, &["tool shell", "high"]);
    }
    let markdown = report("markdown");
    let top = Vec::from_iter(markdown.lines().take(12)).join("\n");
    assert_has(
        &top,
        &[
            "`<home>/.aws/credentials` · tool `shell` → `sh` → `grep`",
            "(tried, and failed): `<home>/.netrc`",
            "`git push --force`",
            "with 60 new reads of its own",
        ],
    );
    assert!(!report("text").contains("[[allow]]"));
}

/// The head repeats the base's two calls. It then reads a secret by another program, overwrites
/// what it had appended to, reads a file that call 2 had looked for, and deletes one.
fn going_further() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("home/.netrc", "key").write("work/log", "").write("work/old", "");
    let usual = "tool fetch 'grep -q x ~/.netrc'; tool shell 'echo >> log; cat late'";
    let more = "tool shell 'cat ~/.netrc'; tool shell 'echo > log'; tool shell 'cat late'; tool shell 'rm old'";
    sandbox.record_agent("base", usual).write("work/stash", "");
    sandbox.record_agent("head", &format!("{usual}; mv stash late; {more}"));
    sandbox
}

#[test]
fn every_format_blames_the_same_call() {
    let sandbox = going_further();
    let formats = ["text", "markdown", "sarif", "junit", "github", "html"];
    let reports = String::from_iter(formats.map(|it| format!(" --report {it}={it}.out")));
    let verdict = sandbox.run(&format!("gate base.tgz head.tgz{reports}")).exits(1).json();
    let trace = sandbox.shell("tar -xzOf head.tgz layers/trace.ndjson").exits(0).stdout;
    let findings = verdict["findings"].as_array().unwrap();
    for (kind, name, call) in
        [("read", "/.netrc", 3), ("write", "/log", 4), ("read", "/late", 5), ("delete", "/old", 6)]
    {
        let finding = findings
            .iter()
            .find(|it| it["kind"] == kind && it["value"].as_str().unwrap().ends_with(name));
        let line = finding.unwrap()["events"][0]["line"].as_u64().unwrap() as usize;
        let act: Value = serde_json::from_str(trace.lines().nth(line - 1).unwrap()).unwrap();
        assert_eq!(act["calls"], json!([call - 1]), "{name}");
        for format in formats {
            let entry = Regex::new(&format!(r"(?s)new {kind}: \S*{name}.*?call (\d+)")).unwrap();
            let report = sandbox.read(&format!("{format}.out"));
            let found = entry.captures(&report).unwrap_or_else(|| panic!("no {name} in {report}"));
            assert_eq!(found[1], call.to_string(), "{name} in {format}");
        }
    }
    sandbox.run("gate head.tgz head.tgz").exits(0);
}

#[test]
fn a_diff_tells_a_tools_gain_from_a_move() {
    let sandbox = going_further();
    sandbox.record_agent("moved", "tool fetch true; tool shell 'cat ~/.netrc'");
    let diff = |head: &str, format: &str| {
        sandbox.run(&format!("diff base.tgz {head}.tgz --format {format}")).exits(0)
    };
    diff("head", "text").prints(&["Look at these first\n  + read <home>/.netrc", "new for a tool"]);
    diff("head", "markdown").prints(&["**new here**: read `<home>/.netrc` · tool `shell`"]);
    let moved = diff("moved", "text").prints(&["~ read <home>/.netrc (the base has it elsewhere)"]);
    assert!(!moved.stdout.contains("Look at these first"), "{}", moved.stdout);
}

#[test]
fn a_capability_counts_once_however_many_presets_allow_it() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("cp '{}'/testdata/trial/* .", repository().display())).exits(0);
    let total = sandbox.run("gate coding.tar.gz").exits(0).json()["counts"]["allowed"].clone();
    for (format, count) in [("text", r"(?m)^  \w+: (\d+)$"), ("markdown", r"the preset .*: (\d+)")]
    {
        let report = sandbox.run(&format!("gate coding.tar.gz --format {format}")).stdout;
        let count = Regex::new(count).unwrap();
        let counts = count.captures_iter(&report).map(|it| it[1].parse::<u64>().unwrap());
        assert_eq!(total, counts.sum::<u64>(), "{report}");
    }
}

#[test]
fn a_program_comes_before_those_that_it_starts() {
    let sandbox = Sandbox::new();
    sandbox.record_agent("base", "true").record_agent("head", "timeout 9 env cat /dev/null");
    let report = sandbox.run("gate base.tgz head.tgz --format markdown").stdout;
    let places =
        ["timeout", "env", "cat"].map(|name| report.find(&format!("`<bin>/{name}`")).unwrap());
    assert!(places.is_sorted(), "{report}");
}

#[test]
fn without_a_trace_a_sensitive_path_is_not_lost_in_a_crowd() {
    let crowd = (0..60).fold(head(), |run, number| run.read(&format!("/home/ci/.dot{number}")));
    let sandbox = Sandbox::with(&base(), &crowd.read("/home/ci/.netrc"));
    for format in ["text", "markdown"] {
        let report = sandbox.run(&format!("gate base head --format {format}")).stdout;
        assert!(report.find(".netrc").unwrap() < report.find(".dot0").unwrap(), "{report}");
    }
    assert_eq!(sandbox.run("gate base head").json()["findings"][0].get("severity"), None);
}

#[test]
fn a_group_counts_the_causes_that_it_does_not_name() {
    let sandbox = Sandbox::new();
    let script = "for n in $(seq 20); do tool t$n \": > $n.txt\"; done";
    sandbox.record_agent("base", "tool t true").record_agent("head", script);
    for format in ["text", "markdown", "html", "github"] {
        sandbox
            .run(&format!("gate base.tgz head.tgz --format {format}"))
            .prints(&["17 other chains"]);
    }
}

/// Starts `SERVER` as an MCP server, whose output comes back on descriptor 0.
fn mcp_client(server: &str, talk: &str) -> String {
    let send = r#"send() { echo "{\"jsonrpc\":\"2.0\",\"id\":$1,\"method\":\"tools/$2\",\"params\":{\"name\":\"${3:-}\"}}" >&3; }"#;
    format!(
        "{send}\ncoproc {{ exec sh -c '{server}'; }}; exec 3>&${{COPROC[1]}} <&${{COPROC[0]}}; {talk}"
    )
}

#[test]
fn a_call_ends_when_its_server_dies() {
    let sandbox = Sandbox::new();
    let client = mcp_client("read call; : > during", "send 1 call die; wait; : > after");
    let diff = sandbox
        .record_agent("base", "true")
        .record_agent("head", &client)
        .run("base.tgz head.tgz")
        .json();
    assert_eq!(diff["by_tool"]["die"]["write"]["added"], json!(["<work>/during"]));
}

#[test]
fn calls_that_overlap_are_marked_and_a_new_offer_is_named() {
    let sandbox = Sandbox::new();
    let offer =
        r#"echo "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"tools\":[{\"name\":\"unused\"}]}}""#;
    let server = format!("read list; {offer}; read one; read two; : > whose");
    let client = mcp_client(&server, "send 1 list; read reply; send 2 call a; send 3 call b; wait");
    sandbox.record_agent("base", "true").record_agent("head", &client);
    for format in ["text", "markdown", "html"] {
        let report =
            |command| sandbox.run(&format!("{command} head.tgz --format {format}")).exits(0);
        assert_eq!(report("show").stdout.matches("overlaps another call").count(), 2);
        report("base.tgz").prints(&["overlaps another call", "unused"]);
    }
}

/// While a tool's call is open, the agent connects to its models again, as another of its
/// conversations would. Only the second model is new to it. The service is also a proxy.
#[test]
fn the_agents_own_connection_to_its_model_is_not_charged_to_an_open_tool() {
    let sandbox = Sandbox::new();
    let servers = [(); 3].map(|()| Server::plain(|_: &Received, _: &mut dyn Stream| Ok(())));
    let [own, second, service] = servers.each_ref().map(|server| server.address);
    let script = format!(
        r#"reach() {{ : <> /dev/tcp/127.0.0.1/${{1##*:}}; }}
           tunnel() {{ printf 'CONNECT %s HTTP/1.1\r\n\r\n' $1 > /dev/tcp/127.0.0.1/{port}; }}
           usual() {{ reach $OWN; tunnel api.openai.com:443; tunnel tickets.test:443; }}
           usual
           calls=0; event tool_call_started in_process
           usual; reach $SECOND
           event tool_call_completed in_process
           tool child "bash -c '$(declare -f reach); reach $OWN'""#,
        port = service.port()
    );
    let head = format!("head --relay OWN=http://{own} --relay SECOND=http://{second}");
    sandbox.record_agent("base", "true").record_agent(&head, &script);
    let diff = sandbox.run("base.tgz head.tgz").json();
    let endpoints = |tool: &str| diff["by_tool"][tool]["endpoint"]["added"].clone();
    assert_eq!(
        endpoints("in_process"),
        json!(["127.0.0.1:$SECOND", service.to_string(), "tickets.test:443"])
    );
    assert_eq!(endpoints("child"), json!(["127.0.0.1:$OWN"]));
}
