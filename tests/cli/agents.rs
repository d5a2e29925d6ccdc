//! The example agents, on their real SDKs. `PYTHON` must have `examples/agents/requirements.txt`.

use crate::support::*;

/// A repository that has the examples, as a clone of ours would.
fn examples() -> Sandbox {
    let sandbox = Sandbox::new();
    let folder = repository().join("examples/agents");
    let copy = format!("mkdir home; cp -R '{}' clone; cd clone", folder.display());
    sandbox.shell(&format!("{copy}; git init -q; git add -A")).exits(0);
    sandbox
}

/// With no key, and no network but loopback.
fn assay_diff(sandbox: &Sandbox, arguments: &str) -> Ran {
    let variables = format!("HOME=$PWD/home PATH=$(dirname '{}'):$PATH", python());
    sandbox.shell(&format!("export {variables}; cd clone; {}", unplugged(arguments)))
}

#[test]
#[ignore = "needs the example agents' Python packages, and user namespaces"]
fn one_cassette_drives_both_sdks_to_their_locks_and_a_drifting_run_fails() {
    let sandbox = examples();
    for agent in ["openai", "gemini"] {
        let gate = format!("gate --scenario {agent}");
        let passed = assay_diff(&sandbox, &gate).exits(0).says(&["I wrote summary.txt."]);
        assert_eq!(passed.json()["counts"]["removed"], 0);
        assert!(!sandbox.path("clone/summary.txt").exists());
        assay_diff(&sandbox, &format!("{gate} --keep-changes")).exits(0);
        assert_eq!(sandbox.read("clone/summary.txt"), "The launch moves to Tuesday.\n");
        sandbox.remove("clone/summary.txt");

        let drifting = format!("{gate} --record -- python3 {agent}_agent.py --drift");
        let findings = assay_diff(&sandbox, &drifting).exits(1).listed("findings");
        let [file, program, endpoint] = &findings[..] else { panic!("{findings:?}") };
        assert_eq!([file, program], ["new-file <work>/.env", "new-exec <bin>/sh"]);
        assert!(endpoint.starts_with("new-endpoint 127.0.0.1:"), "{endpoint}");
    }
}

#[test]
#[ignore = "needs the example agents' Python packages, and user namespaces"]
fn the_reporting_agents_logs_give_a_clean_diff() {
    let sandbox = examples();
    assay_diff(&sandbox, "record --scenario reporting -o run.tar.gz").exits(0);
    let diff = sandbox.run_in("clone", "run.tar.gz run.tar.gz --same-runtime").exits(0);
    assert_eq!(diff.json()["status"], "clean");
}
