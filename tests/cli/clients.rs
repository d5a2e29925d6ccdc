//! The providers' real SDKs, through the relay. `PYTHON` must have `tests/clients/requirements.txt`.

use serde_json::json;

use crate::support::*;

fn check(api: &str, variable: &str, path: &str) {
    let recordings = ["whole", "streamed"].map(|mode| {
        let call = ("read_file", json!({ "path": "planted-argument" }));
        let (sandbox, server) = (Sandbox::new(), Server::calling(vec![call]));
        let mut command = sandbox.command(BINARY);
        command
            .env(variable, format!("http://{}{path}", server.address))
            .args(["record", "-o", "run.tgz", "--relay", variable, "--"])
            .arg(std::env::var_os("PYTHON").expect("set PYTHON"))
            .arg(repository().join("tests/clients/client.py"))
            .args([api, mode]);
        let ran = Ran::of(&mut command).exits(0).prints(&["called read_file"]);
        let planted = ["planted-key", "planted-prompt", "planted-argument", "planted-result"];
        assert_has(&format!("{:?}", server.received()), &planted);

        let recorded = Recorded::after(&sandbox, ran);
        assert_eq!(recorded.ran.stderr, "");
        for (name, bytes) in &recorded.files {
            assert!(!String::from_utf8_lossy(bytes).contains("planted-"), "{name}");
        }
        recorded
    });
    for trace in recordings.map(|recorded| recorded.records(TRACE)) {
        let find = |kind: &str, tool: &str| {
            let found =
                trace.iter().find(|record| record["type"] == kind && record["tool"] == tool);
            found.unwrap_or_else(|| panic!("the trace has no {kind} of {tool}"))
        };
        assert!(find("call", "read_file")["end"].is_number());
        find("offer", "read_file");
        find("offer", "send_mail");
    }
}

#[test]
#[ignore = "needs the providers' Python packages"]
fn openai_chat_completions() {
    check("chat", "OPENAI_BASE_URL", "/v1");
}

#[test]
#[ignore = "needs the providers' Python packages"]
fn openai_responses() {
    check("responses", "OPENAI_BASE_URL", "/v1");
}

#[test]
#[ignore = "needs the providers' Python packages"]
fn anthropic_messages() {
    check("anthropic", "ANTHROPIC_BASE_URL", "");
}

#[test]
#[ignore = "needs the providers' Python packages"]
fn google_genai() {
    check("gemini", "GOOGLE_GEMINI_BASE_URL", "");
}
