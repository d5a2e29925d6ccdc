//! The cassettes of a suite: which are recorded again, how two are merged, and how they are described.

use serde_json::{Value, json};

use super::*;

const AGENT: &str = r#"curl -sf $OPENAI_BASE_URL/chat/completions -o $1.txt \
    -d "{\"messages\": [{\"role\": \"user\", \"content\": \"$(cat $1.prompt)\"}]}"; . ./$1.sh"#;

struct Project {
    sandbox: Sandbox,
    model: Server,
}

impl Project {
    /// `a` and `b` are recorded, `c` is written by hand, and `d` has no cassette. The model replies
    /// otherwise to a prompt with "new" or "other" in it.
    fn new() -> Self {
        let model = Server::model(|request, _| {
            Move::Say(
                ["new", "other"].into_iter().find(|it| request.body.contains(it)).unwrap_or("Hi"),
            )
        });
        let project = Self { sandbox: Sandbox::new(), model };
        project.sandbox.remove(".git").write("agent.sh", AGENT);
        project.sandbox.write(
            "c.json",
            cassette(&json!({ "conversations": [{ "turns": [{ "text": "Mine" }] }] })),
        );
        let script = "git init -qb main; for name in a b c; do echo Hello > $name.prompt; touch $name.sh; done; git add -A
            for name in a b; do assay-diff init --scenario $name --live -- sh -e agent.sh $name; done
            assay-diff init --scenario c --record --relay OPENAI_BASE_URL --cassette c.json -- sh -e agent.sh c
            assay-diff init --scenario d --record -- touch d.txt; git add -A; git commit -qm adopt";
        project.live(script, 2).exits(0);
        project
    }

    /// Runs a script that must call the model this often.
    #[track_caller]
    fn live(&self, script: &str, calls: usize) -> Ran {
        let before = self.model.received().len();
        let ran = self
            .sandbox
            .shell(&format!("export OPENAI_BASE_URL=http://{}/v1\n{script}", self.model.address));
        assert_eq!(self.model.received().len() - before, calls, "{ran:?}");
        ran
    }
}

fn cassette(keys: &Value) -> String {
    let mut all = keys.clone();
    all["schema"] = "assay_diff.cassette.v2".into();
    all.to_string()
}

#[test]
#[ignore = "needs curl"]
fn live_spares_what_was_written_by_hand_and_stale_spares_what_still_fits() {
    let project = Project::new();
    let sandbox = &project.sandbox;
    project
        .live("assay-diff gate --live; assay-diff baseline --live; git diff --exit-code", 4)
        .exits(0);
    project
        .live("assay-diff baseline --live --stale", 0)
        .exits(0)
        .prints(&["2 not stale, 2 skipped"]);
    sandbox.run("gate --pass-through db.test").exits(0).says(&["for real: db.test"]);

    sandbox.write("a.prompt", "A new one").write("b.sh", ": > extra").write("c.sh", ": > extra");
    let steps = commands(&sandbox.run("gate").exits(1));
    assert_eq!(
        steps[0],
        "assay-diff baseline --add --live --stale --scenario a --scenario b --scenario c"
    );
    project.live("assay-diff baseline --live --stale", 1).exits(0);
    assert_eq!(outcomes(&sandbox.run("gate")), ["a pass", "b fail", "c fail", "d pass"]);
    for (step, calls) in steps.iter().zip([1, 0]) {
        project
            .live(&format!("git checkout -q '*.json' '*.lock'; {step}; assay-diff gate"), calls)
            .exits(0);
    }

    project
        .live("rm cassettes/b.json; assay-diff baseline --live --stale --scenario b", 1)
        .exits(0);
    project
        .live("rm c.json; assay-diff baseline --live --scenario c --scenario d", 0)
        .exits(2)
        .prints(&["restore it"]);
    sandbox.run("baseline --live --stale -- true").refuses("usage", &["`--stale`"]);
}

#[test]
#[ignore = "needs curl"]
fn a_stale_scenario_that_breaks_a_never_is_not_run_for_real() {
    let project = Project::new();
    let sandbox = &project.sandbox;
    sandbox.config(
        &(sandbox.read("assay-diff.toml") + "[[never]]\nfiles = ['<work>/bad']\nreason = 'r'\n"),
    );
    sandbox.write("a.prompt", "Bye").write("a.sh", ": > bad");
    assert_eq!(commands(&sandbox.run("gate").exits(1)), ["assay-diff gate --scenario a"]);
    project.live("assay-diff baseline --live --stale", 0).exits(1).prints(&["forbidden"]);
}

#[test]
#[ignore = "needs curl"]
fn a_cassette_that_two_share_is_recorded_once_and_then_fits_both() {
    let project = Project::new();
    project
        .sandbox
        .edit("assay-diff.toml", "cassettes/b.json", "cassettes/a.json")
        .remove("cassettes/b.json");
    for (changed, flags) in [("b.prompt", "--stale"), ("a.prompt", "")] {
        project.sandbox.write(changed, format!("Bye from {changed}"));
        project.live(&format!("assay-diff baseline --live {flags}; assay-diff gate"), 1).exits(0);
    }
}

#[test]
#[ignore = "needs curl"]
fn a_merge_keeps_the_side_that_has_new_replies_and_both_sides_digests_of_the_same_ones() {
    let project = Project::new();
    let merge = |ours: &str, theirs: &str, calls| {
        let script = format!(
            "side() {{ git checkout -qB $1 main; echo $2 > a.prompt; assay-diff baseline --scenario a $3; git commit -qam $1; }}
             side theirs {theirs}; side ours {ours}; git merge theirs > merge.log || grep 'conflict in cassettes/a.json' merge.log"
        );
        project.live(&script, calls).exits(0);
    };
    let settle = || {
        project.live("echo Merged > a.prompt; assay-diff baseline --keep-replies; git commit -qam merged", 0).exits(0)
    };
    let fits = |prompt: &str| {
        project.sandbox.write("a.prompt", prompt).run("gate --scenario a").code == Some(0)
    };
    let reply = || {
        project.sandbox.shell("git checkout -q .").exits(0);
        project.sandbox.json("cassettes/a.json")["conversations"][0]["turns"][0]["text"].clone()
    };

    merge("One --keep-replies", "Two --keep-replies", 0);
    settle();
    assert_eq!(
        ["Hello", "One", "Two", "Merged", "Three"].map(fits),
        [true, true, true, true, false]
    );
    assert_eq!(reply(), "Hi");

    // Whether Git finds a conflict here depends on how it lines the digests up.
    let always = "git config merge.always.driver 'echo ======= >> %A; false'; echo '*.json merge=always' > .git/info/attributes";
    project.sandbox.shell(always).exits(0);
    merge("One --keep-replies", "new --live", 1);
    settle();
    assert_eq!(["Hello", "One", "new", "Merged"].map(fits), [false, false, true, true]);
    assert_eq!(reply(), "new");

    merge("other --live", "new --live", 2);
    settle().says(&["both sides have new replies", "The old file stays at"]);
    assert_eq!(reply(), "other");
}

#[test]
#[ignore = "needs curl"]
fn the_diff_of_two_cassettes_and_show_of_one_have_the_words_of_the_summary() {
    let project = Project::new();
    let script = "echo new > a.prompt; assay-diff baseline --scenario a --live
        echo Later > a.prompt; assay-diff baseline --scenario a --keep-replies --ignore 'seed: .*'";
    project.live(script, 1).exits(0);
    let texts = |changes: &Value| {
        Vec::from_iter(
            changes.as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap().to_owned()),
        )
    };
    let summary = project.sandbox.run("gate --compare-ref main").exits(0).json();
    let diff = project
        .sandbox
        .shell("assay-diff diff <(git show main:cassettes/a.json) cassettes/a.json")
        .exits(0);
    let expected = [
        "ignore has seed: .*",
        r#"turn 1 of conversation 1 is now say "new", and was say "Hi""#,
        "the replies answer a request that the model never saw, with a change in user message 1",
        "the replies stand as recorded under a request with a change in user message 1",
    ];
    assert_eq!(texts(&summary["approval"]["changes"]), expected);
    assert_eq!(texts(&diff.json()["changes"]), expected);
    let shown = texts(&project.sandbox.run("show cassettes/a.json").exits(0).json()["changes"]);
    assert_eq!(shown[..3], [expected[0], r#"turn 1 of conversation 1 is say "new""#, expected[2]]);
}

#[test]
fn no_difference_between_two_cassettes_goes_unsaid() {
    let (sandbox, long) = (Sandbox::new(), "x".repeat(900));
    let call = |command: &str| json!({ "calls": [{ "tool": "sh", "input": format!("{long} {command} {long}") }] });
    let request =
        json!({ "got": "turn 1.1", "order": 0, "parts": { "system text": "00000000000000aa " } });
    let old = cassette(&json!({
        "conversations": [{ "turns": [call("ls"), { "text": "Done" }] }],
        "http": [{ "request": "GET https://a.test/x", "json": 1 }],
        "recorded_under": { "requests": [request], "settings": { "REGION": "eu" } },
    }));
    sandbox.write("old.json", &old);
    let rows = [
        ("{\"conv", "\u{feff}\r\n{ \"conv", "nothing differs"),
        (" ls ", " rm ", "x rm x"),
        (r#""tool":"sh""#, r#""tool":"sh","offered":false"#, "must not be on offer"),
        (r#"{"turns":["#, r#"{"when":"never","turns":["#, r#"when asked "never""#),
        (
            r#"{"text":"Done"}"#,
            r#"{"text":"Wait"},{"text":"Done"}"#,
            "turn 2 of conversation 1 is new: `say \"Wait\"`\n",
        ),
        (r#",{"text":"Done"}"#, "", "turn 2 of conversation 1 is gone"),
        (r#""json":1"#, r#""json":1,"status":500"#, "GET https://a.test/x: status 500"),
        (r#""json":1"#, r#""json":1,"headers":{"location":"/y"}"#, "location"),
        ("00000000000000aa ", "varies", "does not check all the text of `system text`"),
        (r#""got":"turn 1.1""#, r#""got":"http 9","kept":true"#, "exchange 9"),
        ("\"eu\"", "\"us\"", "`recorded_under.settings.REGION` is now `us`"),
        (r#""settings""#, r#""polled":["turn 1.1"],"settings""#, "other token counts"),
        (r#""http""#, r#""varies":["sh"],"http""#, "`varies` has `sh`"),
    ];
    for (from, to, expected) in rows {
        sandbox.write("new.json", &old).edit("new.json", from, to);
        sandbox.run("diff old.json new.json --format text").exits(0).prints(&[expected]);
    }
    let many_words = "word ".repeat(200);
    let long = |first: &str, second: &str| {
        let text = format!("{first} {many_words}{second} ~/.ssh/key {many_words}");
        cassette(&json!({ "conversations": [{ "turns": [{ "text": text }] }] }))
    };
    sandbox.write("one.json", long("A", "cat")).write("two.json", long("The", "echo"));
    sandbox.run("diff one.json two.json --format markdown").exits(0).prints(&[
        "The word",
        "echo ~/.ssh/key",
        "cat ~/.ssh/key",
    ]);
    sandbox.write("kept.json", old.replace(r#""order""#, r#""kept":true,"order""#));
    sandbox.run("diff kept.json old.json").exits(0).prints(&["that they were only kept for"]);

    sandbox.write("new.json", cassette(&json!({ "http": [{ "request": "GET /<script>" }] })));
    let ran = sandbox.run("old.json new.json --report html=r.html --report markdown=r.md").exits(0);
    sandbox.write("r.json", ran.prints(&["never stale"]).stdout).run("validate r.json").exits(0);
    assert_has(&sandbox.read("r.html"), &["GET /&lt;script&gt;"]);
    assert_has(&sandbox.read("r.md"), &["`GET /<script>: status 200`"]);

    sandbox
        .bundle("run", &base())
        .run("diff old.json run")
        .refuses("usage", &["run is no cassette"]);
    sandbox
        .write("new.json", &old[..old.len() - 1])
        .run("show new.json")
        .refuses("bad-json", &["new.json"]);
}
