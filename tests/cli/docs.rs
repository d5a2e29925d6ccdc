//! The manual's commands are run, and their output compared.
//!
//! In a `console` block, each `$ ` line is a command, and the lines after it must appear in its
//! output in that order. `...` marks lines left out, or the end of one. A command that ends in `# exit N` must exit so.
//! A command goes on over lines that are indented by four spaces and start with `-` or `{`.
//!
//! The manual's `agent.py` is the example's, and its model is a server of the test's own. A command
//! without `--live` has no network.

use serde_json::json;

use crate::support::*;

fn pages() -> Vec<std::path::PathBuf> {
    let docs = repository().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    docs.chain([repository().join("README.md")]).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Asks for a read and a write, and is then done.
fn model() -> Server {
    Server::calling(vec![
        ("read_file", json!({"path": "notes.txt"})),
        ("write_file", json!({"path": "summary.txt", "text": "Short."})),
    ])
}

/// A step's command, and the output that is shown for it.
fn split_step(step: &str) -> (&str, &str) {
    let goes_on = |rest: &str| rest.starts_with("\n    -") || rest.starts_with("\n    {");
    let end = step.match_indices('\n').map(|(at, _)| at).find(|&at| !goes_on(&step[at..]));
    step.split_at(end.unwrap_or(step.len()))
}

#[test]
#[ignore = "needs script, jq, curl, user namespaces, and Python with examples/agents/requirements.txt"]
fn every_console_block_gives_what_it_shows() {
    let (mut commands, url) = (0, format!("http://{}/v1", model().address));
    for path in pages() {
        let page = std::fs::read_to_string(&path).unwrap();
        let sandbox = Sandbox::new();
        Ran::of(
            sandbox
                .command("cp")
                .arg("-R")
                .args([repository().join("testdata"), repository().join("examples")])
                .arg("."),
        )
        .exits(0);
        sandbox.shell("cp examples/agents/{agent.py,notes.txt} .; git init -q; git add .").exits(0);
        for step in blocks(&page, "console")
            .flat_map(|block| block.strip_prefix("$ ").unwrap().split("\n$ "))
        {
            let (command, shown) = split_step(step);
            let code = command.rsplit_once("# exit ").map_or(0, |(_, code)| code.parse().unwrap());
            // The manual shows a terminal, and `script` provides one.
            let command = command.replace("cargo run -q --", "assay-diff");
            let start = if command.contains("--live") {
                &format!("env OPENAI_BASE_URL={url}")
            } else {
                UNPLUGGED
            };
            let mut terminal = sandbox.command("sh");
            let ran = Ran::of(
                terminal
                    .args(["-c", &format!("{start} script -qec \"$0\" /dev/null"), &command])
                    .envs([("NO_COLOR", "1"), ("TERM", "dumb")])
                    .env("HOME", sandbox.path("home")),
            )
            .exits(code);
            let mut output = ran.stdout.lines().map(str::trim_end);
            for line in shown.lines().filter(|line| !["", "..."].contains(&line.trim())) {
                assert!(
                    output.any(|it| line
                        .strip_suffix("...")
                        .map_or(it == line, |start| it.starts_with(start))),
                    "{}: `{command}` lacks {line:?} in:\n{}",
                    path.display(),
                    ran.stdout
                );
            }
            commands += 1;
        }
    }
    assert!(commands > 15);
}

#[test]
fn every_config_is_valid_and_every_link_leads_somewhere() {
    for path in pages() {
        let page = std::fs::read_to_string(&path).unwrap();
        for config in blocks(&page, "toml") {
            Sandbox::new().config(config).run("validate assay-diff.toml").exits(0);
        }
        let links = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let is_there = target.exists()
                && (heading.is_empty() || anchors(&target).iter().any(|anchor| anchor == heading));
            assert!(is_there, "{} links to {link}", path.display());
        }
    }
}

/// As GitHub makes them of a page's headings.
fn anchors(path: &std::path::Path) -> Vec<String> {
    let page = std::fs::read_to_string(path).unwrap();
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.replace(|c: char| !c.is_alphanumeric() && !" -".contains(c), "");
        words.trim().to_lowercase().replace(' ', "-")
    };
    headings.map(anchor).collect()
}
