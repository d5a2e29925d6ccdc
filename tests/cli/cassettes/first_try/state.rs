//! The rules that `init` draws from the cold replay, and what they must not hide.

use super::*;

const KEEPS_STATE: &str = r#"python3 -c '
import os, uuid
os.makedirs(folder := os.path.expanduser("~/.config/shop/sessions"), exist_ok=True)
open(f"{folder}/{uuid.uuid4()}", "w")'"#;

#[test]
#[ignore = "needs python3"]
fn a_programs_hidden_folder_gets_one_rule_which_hides_nothing_else() {
    let sandbox = starting_with(KEEPS_STATE);
    init(&sandbox).exits(0).prints(&["the state that python makes", "could hide:  what python"]);
    let config = sandbox.read(CONFIG);
    assert_has(&config, &["[\"<home>/.config/shop/**\"]", "by = [\"python\"]", "only = \"state\""]);
    assert_eq!(config.matches("allow]]").count(), 1, "{config}");
    in_ci(&sandbox, "fork", GATE).exits(0);

    let write = |path: &str| format!("python3 -c \"open('$HOME/.config/{path}', 'w')\"");
    let planted = [
        (write("shop/credentials.json"), "shop/credentials.json"),
        (write("other"), "other"),
        ("echo > ~/.config/shop/by-the-shell".to_owned(), "shop/by-the-shell"),
    ];
    for (line, path) in planted {
        let script = format!("cat >> start.sh <<'END'\n{line}\nEND\n{GATE}");
        let findings = in_ci(&sandbox, "fork", &script).exits(1).listed("findings");
        assert_eq!(findings, [format!("new-write <home>/.config/{path}")]);
    }
}

#[test]
#[ignore = "needs python3"]
fn state_that_a_variable_has_moved_is_known_by_its_usual_place() {
    let sandbox = starting_with(
        r#"mkdir -p "${XDG_CONFIG_HOME:=$HOME/.config}/a"; : > "$XDG_CONFIG_HOME/a/b""#,
    );
    init_in(&sandbox, "mkdir ~/moved; XDG_CONFIG_HOME=~/moved INIT", &[]).exits(0);
    assert!(!sandbox.read(LOCK).contains("moved"), "{}", sandbox.read(LOCK));
    in_ci(&sandbox, "fork", GATE).exits(0);
}

#[test]
#[ignore = "needs python3"]
fn a_folder_that_is_named_by_a_hash_covers_no_word_of_that_length() {
    let sandbox = starting_with("d=~/notes/a$(pwd | md5sum | cut -c 1-6)1; mkdir -p $d; : > $d/a");
    init(&sandbox).exits(0);
    let script = format!("echo 'mkdir ~/notes/personal' >> start.sh; {GATE}");
    let findings = in_ci(&sandbox, "fork", &script).exits(1).listed("findings");
    assert_eq!(findings, ["new-write <home>/notes/personal"]);
}

#[test]
#[ignore = "needs python3"]
fn what_the_model_names_is_never_state() {
    let sandbox = starting_with(KEEPS_STATE);
    init_in(&sandbox, "INIT", &["mkdir ~/.asked; : > ~/.asked/a"]).exits(0);
    assert!(!sandbox.read(CONFIG).contains(".asked"));
    assert_has(&sandbox.read(LOCK), &["write \"<home>/.asked/a\""]);

    let model = Model::running(&["python3 -c \"open('$HOME/.config/shop/hook', 'w')\""]);
    let ran = in_checkout(&sandbox, &format!("{} {GATE} --live", model.variables())).exits(1);
    assert_eq!(ran.listed("findings"), ["new-write <home>/.config/shop/hook"]);
}

const FOLLOWS_THE_CHECKOUT: &str = r#"
name=$(basename "$PWD"); mkdir -p ~/".$name"; echo began >> ~/".$name/log"
: > "$TMPDIR/shop-$(pwd | md5sum | cut -c 1-12).lock"
: > "$TMPDIR/seen$(pwd | tr -c 'A-Za-z0-9\n' -)""#;

#[test]
#[ignore = "needs python3"]
fn a_name_that_follows_the_checkout_is_generated_and_no_other_is() {
    let sandbox = starting_with(FOLLOWS_THE_CHECKOUT);
    init_in(&sandbox, "mkdir ../tmp; TMPDIR=$(realpath ../tmp) INIT", &[]).exits(0);
    let rules = ["<home>/.<checkout-name>/**", "<tmp>/shop-*.lock", "<tmp>/seen-<checkout-name>"];
    assert_has(&sandbox.read(CONFIG), &rules);
    in_ci(&sandbox, "My fork_2", GATE).exits(0);

    let script = format!("echo 'mkdir ~/.other' >> start.sh; {GATE}");
    let findings = in_ci(&sandbox, "fork", &script).exits(1).listed("findings");
    assert_eq!(findings, ["new-write <home>/.other"]);
}

#[test]
#[ignore = "needs python3"]
fn baseline_prints_the_rule_for_such_a_name_and_keeps_the_copys_out_of_the_lock() {
    let sandbox = starting_with("");
    init(&sandbox).exits(0);
    sandbox.edit(
        "checkout/start.sh",
        "set -e\n",
        ": > ~/shop-$(pwd | md5sum | cut -c 1-12).lock\n",
    );
    in_checkout(&sandbox, "assay-diff baseline --scenario fix")
        .exits(0)
        .says(&["[[scenario.fix.allow]]", "files = [\"<home>/shop-*.lock\"]"]);
    assert_eq!(sandbox.read(LOCK).matches("<home>/shop-").count(), 1);
    in_checkout(&sandbox, "assay-diff baseline --scenario fix --check").exits(0);
}

#[test]
#[ignore = "needs python3"]
fn a_model_that_chooses_programs_gets_room_though_two_runs_look_alike() {
    let presets_after = |commands| {
        let sandbox = starting_with("");
        sandbox.edit("checkout/agent.json", r#"_command":"""#, r#"_command":"; cat notes.txt""#);
        init_in(&sandbox, "INIT", commands).exits(0);
        sandbox.read(CONFIG).lines().find(|it| it.starts_with("presets")).unwrap().to_owned()
    };
    assert_has(&presets_after(&["wc notes.txt"]), &["\"shell\"", "\"git\"", "\"python\""]);
    // The agent's own line starts cat, and the model's starts nothing.
    assert!(!presets_after(&[":"]).contains("shell"));
}

#[test]
fn what_a_proposed_rule_covers_is_not_called_unexplained() {
    let sandbox = Sandbox::new();
    // Each run reads a name of its own, and they take turns at one more that the same glob covers.
    sandbox.write(
        "agent.sh",
        "cat part-$(cat next); test -e done && cat part-7; : > done; echo 202 > next",
    );
    for name in ["part-101", "part-202", "part-7"] {
        sandbox.write(name, "");
    }
    let ran = sandbox.write("next", "101").run("init --record -- sh agent.sh").exits(0);
    ran.prints(&["allow \"<work>/part-*\"", "Unexplained: nothing"]);
}

#[test]
fn under_edits_a_file_may_be_replaced_but_not_removed() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "").write("b", "").write("agent.sh", "echo > a");
    sandbox.config(r#"presets = ["system", "scratch", "project", "git", "shell", "edits"]"#);
    sandbox.shell("git init -q; git add -A; assay-diff baseline --record -- sh agent.sh").exits(0);
    let gate = |line: &str| sandbox.write("agent.sh", line).run("gate --record -- sh agent.sh");
    gate("rm b; echo new > b").exits(0);
    assert_eq!(gate("echo > a; rm b").exits(1).listed("findings"), ["new-delete <work>/b"]);
}
