//! The manual's commands are run, and their output compared.
//!
//! In a `console` block, each `$ ` line is a command, and the lines after it must appear in its
//! output in that order. `...` marks lines left out, or the end of one. A command that ends in `# exit N` must exit so.
//! A command goes on over lines that are indented by four spaces and start with `-` or `{`.
//!
//! In an `sh` block, each line is a command that must succeed. It is run here, in its turn among the
//! page's `console` blocks, unless CI runs it as a step or the page has tests of its own.
//!
//! The manual's `agent.py` is the example's, and its model is a server of the test's own. A command
//! without `--live` has no network.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::*;

/// The tests that run the `sh` blocks of these pages have the real programs: `tests/clients` has the
/// coding agents, and the trial `frameworks` has `srt`.
const PAGES_WITH_OWN_TESTS: [&str; 2] = ["coding-agents.md", "enforcing.md"];

/// A block in any other language, such as `bash`, might hold commands that no test runs.
const LANGUAGES: [&str; 7] = ["console", "sh", "toml", "yaml", "json", "ini", "text"];

fn pages() -> Vec<PathBuf> {
    let docs = repository().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    docs.chain(["README.md", "CHANGELOG.md"].map(|name| repository().join(name))).collect()
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

/// Returns the language and the text of each code block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Returns whether CI runs this very command as a step. Such commands build the project.
fn is_a_step_of_ci(command: &str) -> bool {
    // `.ci/installs` takes its command from this line.
    if read("README.md").lines().find(|line| line.starts_with("cargo install ")) == Some(command) {
        return true;
    }
    read(".ci/run").contains(&format!("\nstep {command}\n"))
        || read(".github/workflows/ci.yml").contains(&format!("run: bash {command}\n"))
}

/// Returns the steps of a page that are run here, in their order.
fn steps<'a>(path: &Path, page: &'a str) -> Vec<&'a str> {
    let has_own_tests = PAGES_WITH_OWN_TESTS.iter().any(|name| path.ends_with(name));
    let mut steps = Vec::new();
    for (language, block) in blocks(page) {
        if language == "console" {
            steps.extend(block.strip_prefix("$ ").unwrap().split("\n$ "));
        } else if language == "sh" && !has_own_tests {
            steps.extend(block.lines().filter(|line| !is_a_step_of_ci(line)));
        }
    }
    steps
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
fn every_command_gives_what_the_page_shows() {
    let (mut commands, url) = (0, format!("http://{}/v1", model().address));
    for path in pages() {
        let page = read(&path);
        let steps = steps(&path, &page);
        if steps.is_empty() {
            continue;
        }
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
        for step in steps {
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
fn every_block_is_valid_and_every_link_leads_somewhere() {
    for path in pages() {
        let page = read(&path);
        for (language, block) in blocks(&page) {
            assert!(LANGUAGES.contains(&language), "{} has a `{language}` block", path.display());
            if language == "toml" {
                Sandbox::new().config(block).run("validate assay-diff.toml").exits(0);
            }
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
fn anchors(path: &Path) -> Vec<String> {
    let page = read(path);
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.replace(|c: char| !c.is_alphanumeric() && !" -".contains(c), "");
        words.trim().to_lowercase().replace(' ', "-")
    };
    headings.map(anchor).collect()
}
