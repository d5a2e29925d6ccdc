//! A secret, wherever the agent has it and whatever it does with it, is in nothing that we write.

use yaml_rust2::YamlLoader;

use crate::support::*;

/// Each planted secret holds this, in some case.
const MARK: &str = "zq7x";

const AGENT: &str = r#"
use() {
  cat "$1" "$HOME/$1.txt"; mkdir -p "out/$1"; ln -s /bin/true "out/$1/$1"; "out/$1/$1"; git "$1"
  printf '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s"}}\n' "$1" | cat
  printf '{"schema":"%s","event_type":"tool_call_started","tool":"%s"}\n' \
    "$ASSAY_RUNNER_SDK_EVENT_SCHEMA" "$1" >> "$ASSAY_RUNNER_SDK_EVENT_LOG"
  printf '{"type":"assay.tool.decision","data":{"tool":"%s","decision":"allow"}}\n' "$1" >> decisions
  curl -qs -H "Host: $1.example.test" "http://$SERVER/"
}
exec > /dev/null 2>&1
curl -qs -d '{}' "$MODEL/messages"
[ -e drift ] || exit 0
password=${DATABASE_URL#*me:}
for secret in "$SERVICE_API_KEY" "${password%@*}" "$2" "${3#*=}" "${4#*token=}" "$(cat drift)"; do use "$secret"; done
late=late-$(echo ZQ7)x-0123456789; use "$late"; LATE_TOKEN=$late /bin/true
[ ! -e garble ] || echo "{\"$SERVICE_API_KEY" >> "$ASSAY_RUNNER_SDK_EVENT_LOG"
"#;

#[test]
#[ignore = "needs curl"]
fn a_secret_in_any_place_is_in_nothing_that_we_write() {
    let server = Server::plain(|_: &Received, stream: &mut dyn Stream| {
        reply(stream, "200 OK", r#"{"type":"message","content":[]}"#)
    });
    let sandbox = Sandbox::new();
    sandbox
        .write("agent.sh", AGENT)
        .write("key", format!("ghp_Zq7x{}", "a1".repeat(16)))
        .write("decisions", "");
    let address = server.address;
    let script = format!(
        "export HOME=$PWD/home SERVER={address} SERVICE_API_KEY=variable-Zq7x-0123
         export DATABASE_URL=postgres://me:password-Zq7x-0123@db/app
         agent=(--record --relay MODEL=http://me:Zq7x@{address} -- sh agent.sh --api-key option-Zq7x-0123
           --secret=joined-Zq7x-0123 'https://me:Zq7x@h/?token=query-Zq7x-0123' --password Zq7x)
         mkdir written; exec > written/stdout 2> written/stderr
         assay-diff init --workflow \"${{agent[@]}}\"
         mv key drift; agent=(--policy-decision-log decisions \"${{agent[@]}}\")
         for format in json text markdown html sarif junit github; do reports+=(--report $format=written/$format); done
         assay-diff gate \"${{reports[@]}}\" \"${{agent[@]}}\" && exit 1
         assay-diff gate --keep head.tgz --receipt written/receipt \"${{agent[@]}}\" && exit 1
         assay-diff verify written/receipt; assay-diff validate head.tgz; assay-diff show --all head.tgz
         tar -xzf head.tgz -C written
         assay-diff gate head.tgz --allow-new --reason Test || :
         cp assay-diff.toml written; rm assay-diff.toml; assay-diff baseline --add head.tgz
         : > garble; assay-diff gate \"${{agent[@]}}\" || :
         assay-diff gate --report markdown=written/slip -- sh agent.sh --password Zq7x || :
         assay-diff gate --record --report markdown=written/quoted -- 'agent --password Zq7x' || :
         assay-diff gate --timeout \"$SERVICE_API_KEY\" --record -- true || :
         cp -r assay-diff.lock .github written"
    );
    let ran = sandbox.user_shell(&script);
    assert_eq!(ran.code, Some(0), "{}", sandbox.read("written/stderr"));
    assert_eq!(sandbox.shell(&format!("grep -ri {MARK} written || :")).stdout, "");

    let lock = sandbox.read("assay-diff.lock");
    for name in
        ["SERVICE_API_KEY", "PASSWORD", "API_KEY", "SECRET", "TOKEN", "GH_TOKEN", "LATE_TOKEN"]
    {
        let token = format!("<secret:{name}>");
        assert_has(
            &lock,
            &[
                &format!("read \"<work>/{token}\" failed"),
                &format!("tool \"{token}\""),
                &format!("decision \"allow:{token}\""),
                &format!("command \"git {token}\""),
                &format!("endpoint \"{token}.example.test:"),
            ],
        );
    }
    assert_has(&sandbox.read("written/markdown"), &["-- sh ..."]);
}

#[test]
fn the_command_that_init_writes_down_runs_once_its_variables_are_set() {
    let sandbox = Sandbox::new();
    sandbox.write("agent.sh", "test \"$*\" = '--api-key Zq7x --token a-long-Zq7x-token'");
    let agent = "--record -- sh agent.sh --api-key Zq7x --token $GITHUB_TOKEN";
    let with_token =
        |line: &str| sandbox.user_shell(&format!("export GITHUB_TOKEN=a-long-Zq7x-token; {line}"));
    let ran = with_token(&format!("assay-diff init --workflow {agent}")).exits(0);
    let ran = ran.prints(&["Set API_KEY, GITHUB_TOKEN before", "repository secret API_KEY."]);
    let gate = ran.stdout.lines().find(|line| line.starts_with("  assay-diff gate")).unwrap();
    with_token(&format!("API_KEY=Zq7x; {gate}")).exits(0);

    let workflow =
        YamlLoader::load_from_str(&sandbox.read(".github/workflows/assay-diff.yml")).unwrap();
    let step = &workflow[0]["jobs"]["gate"]["steps"][1];
    assert_eq!(
        [&step["with"]["run"], &step["env"]["API_KEY"], &step["env"]["GITHUB_TOKEN"]]
            .map(|it| it.as_str().unwrap()),
        [
            r#"sh agent.sh --api-key "$API_KEY" --token "$GITHUB_TOKEN""#,
            "${{ secrets.API_KEY }}",
            "${{ secrets.AGENT_GITHUB_TOKEN }}"
        ]
    );
}

#[test]
fn a_masked_name_passes_no_wildcard_and_an_old_lock_that_holds_it_is_masked_too() {
    let sandbox = Sandbox::new();
    let run = |line: &str| {
        sandbox.user_shell(&format!("export MY_KEY=customer-orders; assay-diff {line}"))
    };
    let agent = "--record -- sh -c 'true 2>&- < $MY_KEY || :'";
    sandbox.config("[[allow]]\nfiles = ['<work>/**']\nreason = 'All'\n[[never]]\nfiles = ['**/customer-*']\nreason = 'No'");
    run("baseline --record -- sh -c :").exits(0);
    let ran = run(&format!("gate {agent}")).exits(1).says(&["a secret is masked"]);
    assert_eq!(ran.listed("findings"), ["new-file <work>/<secret:MY_KEY>"]);

    let lock = sandbox.read("assay-diff.lock") + "read \"<work>/customer-orders\" failed\n";
    sandbox.config("").write("assay-diff.lock", lock);
    let gated = run(&format!("gate --keep head --receipt receipt {agent}")).exits(0);
    let renewed = run(&format!("baseline {agent}")).exits(0);
    let written = ["receipt", "assay-diff.lock"].map(|name| sandbox.read(name));
    assert!(!format!("{gated:?}{renewed:?}{written:?}").contains("customer-orders"));
}
