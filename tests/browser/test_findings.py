"""That a page blames the right act, and hides nothing of a verdict."""

import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from pages import BINARY, REPOSITORY, partners, record, render, section

TRIAL = REPOSITORY / "testdata/trial"
PHONE = {"width": 375, "height": 740}
USUAL = "tool fetch 'grep -q x ~/.netrc'; tool shell 'echo >> log; cat a'"
FURTHER = ["cat ~/.netrc", "echo > log", "rm old", "sort b c"]
RULES = {
    "waive": """
        [[allow]]
        files = ["<work>/log", "<work>/old", "<work>/b", "<work>/c", "<home>/.netrc"]
        access = "write"
        execs = ["<bin>/rm", "<bin>/sort"]
        reason = "Tidying up"
        [[allow]]
        execs = ["<bin>/sort"]
        reason = "A second rule"
    """,
    "never": '[[never]]\nfiles = ["<home>/.pgpass"]\nreason = "Because"',
}
CASSETTE = {"schema": "assay_diff.cassette.v2", "conversations": [{"turns": [{"text": "Hello"}]}]}


def calls(*commands):
    return "; ".join(f"tool shell '{command}'" for command in commands)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("findings")
    (folder / "work").mkdir()
    for name in ["../.netrc", "log", "old", "a", "b", "c"]:
        (folder / "work" / name).touch()
    (folder / "work/greeting.json").write_text(json.dumps(CASSETTE))
    record(folder, "base", USUAL)
    record(folder, "head", f"{USUAL}; {calls(*FURTHER)}")
    record(folder, "moved", f"tool fetch true; {calls('echo >> log; cat a', 'cat ~/.netrc')}")
    for name, rule in RULES.items():
        (folder / f"{name}.toml").write_text(rule)
    render(folder, "gate", "gate", "base.tgz", "head.tgz", status=1)
    render(folder, "same", "gate", "base.tgz", "base.tgz", status=0)
    return folder


def call(page, number):
    return page.locator("[data-side=Head]", has_text=f"{number}. tool")


@pytest.mark.parametrize(
    ("value", "number", "known", "cause"),
    [("<home>/.netrc", 3, 1, "tool shell → sh → cat"), ("<work>/log", 4, 2, "tool shell → sh")],
)
def test_only_the_act_that_is_new_is_marked_and_linked(visit, value, number, known, cause):
    page = visit("gate")
    link = section(page, "Findings").locator("li", has_text=value).get_by_role("link")
    expect(link).to_have_text(f"call {number}")
    link.click()
    expect(call(page, number).locator(":target li", has_text=value)).to_contain_text("new")
    expect(call(page, known)).to_contain_text(value)
    expect(call(page, known).locator(".badge")).to_have_count(0)
    row = page.locator("tbody tr", has_text=value)
    expect(row.locator("td").last).to_have_text(re.compile(f"^{cause}(;|$)"))
    expect(visit("same").locator(".lane .badge")).to_have_count(0)


def test_a_finding_links_to_the_attempt_that_worked(folder, visit):
    record(folder, "probe", calls("cat ~/.pgpass", ": > ~/.pgpass", "cat ~/.pgpass"))
    for command, title in [
        (["diff", "base.tgz"], "Look at these first"),
        (["show"], "Sensitive"),
        (["gate", "base.tgz", "--config", "never.toml"], "Findings"),
    ]:
        render(folder, "probe", *command, "probe.tgz")
        entry = section(visit("probe"), title).locator("li", has_text=re.compile("read.*pgpass"))
        expect(entry.get_by_role("link")).to_have_text("call 3")


def test_a_phone_shows_which_side_has_no_such_call(visit):
    missing = visit("gate", viewport=PHONE).locator(".pair", has_text="3. tool").locator("p")
    expect(missing).to_be_visible()
    expect(missing).to_have_text("No such call")
    assert missing.evaluate("it => getComputedStyle(it, '::before').content") == '"Base"'
    expect(visit("same", viewport=PHONE).get_by_text("No such call")).to_have_count(0)


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        (["cat a"], ["cat ~/.netrc", "cat a b"], [[0, 1], [1, 2]]),
        (["cat ~/.netrc", "cat a b"], ["cat a"], [[1, 0], [2, 1]]),
        (["cat job-1"], ["cat ~/.netrc", "cat job-2"], [[0, 1], [1, 2]]),
        (
            ["cat a", "ls", "cat b"],
            ["ls", "cat a c", "ls", "cat b c"],
            [[0, 1], [1, 2], [2, 3], [3, 4]],
        ),
        (["cat a", "cat b"], ["cat a c", "cat b c"], [[1, 1], [2, 2]]),
    ],
)
def test_an_inserted_call_has_no_partner(folder, visit, base, head, expected):
    record(folder, "before", calls(*base))
    record(folder, "after", calls(*head))
    render(folder, "pairs", "gate", "before.tgz", "after.tgz")
    assert partners(visit("pairs")) == expected


def test_a_diff_tells_a_tools_first_read_of_a_secret_from_a_move(folder, visit):
    render(folder, "diff", "diff", "base.tgz", "head.tgz")
    page = visit("diff")
    first = section(page, "Look at these first").locator("li")
    expect(first).to_have_text(re.compile("new here read <home>/.netrc.*cat.*call 3"))
    expect(page.get_by_text("moved here")).to_have_count(0)
    expect(call(page, 1).locator(".badge")).to_have_count(0)
    expect(page.locator("tbody tr", has_text=".netrc")).to_contain_text("new for tool shell")

    render(folder, "moved", "diff", "base.tgz", "moved.tgz")
    page = visit("moved")
    expect(section(page, "Tool by tool")).to_contain_text("moved here read <home>/.netrc")
    expect(section(page, "Look at these first")).to_have_count(0)


def test_the_top_of_a_diff_names_each_runtime_and_reads_as_no_verdict(folder, visit):
    render(folder, "runtimes", "diff", TRIAL / "langgraph.tar.gz", TRIAL / "pydantic-ai.tar.gz")
    page = visit("runtimes", viewport=PHONE)
    expect(page.locator("h1")).to_have_text(re.compile(r"^what differs \d+ added"))
    for side, runtime in [("Base", "langgraph"), ("Head", "pydantic-ai")]:
        run = page.locator(f"dt:text-is('{side}') + dd")
        expect(run).to_contain_text(runtime)
        expect(run).to_be_in_viewport()


def gate_an_agent(folder, ending, flags, status):
    """Runs the usual calls and then `ending`. Writes unsure.html, and returns the text report."""
    agent = (REPOSITORY / "testdata/programs/tools.sh").read_text() + f"{USUAL}; {ending}"
    relay = ["--relay", "OPENAI_BASE_URL"] if flags else []
    gate = [BINARY, "gate", "../base.tgz", "--format", "text", "--report", "html=../unsure.html"]
    command = [*gate, "--record", *relay, *flags, "--", "bash", "-c", agent]
    variables = {"HOME": str(folder), "PATH": "/usr/bin:/bin"}
    ran = subprocess.run(command, cwd=folder / "work", env=variables, stdout=subprocess.PIPE)
    assert ran.returncode == status
    return ran.stdout.decode()


@pytest.mark.parametrize(
    ("flags", "ending", "named"),
    [
        ([], "exit 7", "exit status 7"),
        ([], "kill -9 $$", "signal 9"),
        (["--cassette", "greeting.json"], "true", "cassette greeting.json"),
        (["--cassette", "greeting.json"], "exit 4", "exit status 4"),
    ],
)
def test_an_inconclusive_page_says_all_that_the_terminal_does(folder, visit, flags, ending, named):
    terminal = gate_an_agent(folder, ending, flags, status=3)
    page = visit("unsure")
    (advice,) = re.findall("help: (.*)", terminal)
    expect(section(page, "What to do")).to_contain_text(advice)
    expect(page.locator("main > p").first).to_contain_text(named)
    expect(visit("same").locator("main")).not_to_contain_text(re.compile("cassette|exit status"))


@pytest.mark.parametrize(("ending", "status"), [("true", 3), ("cat b", 1)])
def test_a_page_warns_before_a_cassette_with_findings_is_recorded(folder, visit, ending, status):
    (folder / "work/recorded.json").write_text(json.dumps({**CASSETTE, "recorded_under": {}}))
    terminal = gate_an_agent(folder, ending, ["--cassette", "recorded.json"], status)
    advice = section(visit("unsure"), "What to do")
    expect(advice).to_contain_text(re.search("key set: `(.*)`", terminal)[1])
    expect(advice.get_by_text("Read the findings first")).to_have_count(int(status == 1))


def test_a_pass_lists_each_waived_capability_once(folder, visit):
    verdict = render(
        folder, "pass", "gate", "base.tgz", "head.tgz", "--config", "waive.toml", status=0
    )
    waived = section(visit("pass"), "Allowed by rules")
    expect(waived).to_contain_text("Tidying up")
    expect(waived.get_by_text("delete <work>/old")).to_be_visible()
    expect(waived.locator("li li")).to_have_count(verdict["counts"]["allowed"])
    expect(section(visit("same"), "Allowed by rules")).to_have_count(0)


def test_the_counts_of_the_presets_add_up(folder, visit):
    config = ["--config", TRIAL / "assay-diff.toml"]
    verdict = render(folder, "presets", "gate", TRIAL / "coding.tar.gz", *config, status=0)
    counts = re.findall(r"\d+", section(visit("presets"), "Allowed by rules").inner_text())
    assert sum(map(int, counts)) == verdict["counts"]["allowed"]


def test_a_delete_has_its_own_line_and_a_programs_reads_open(visit):
    findings = section(visit("gate"), "Findings")
    expect(findings.get_by_text("<work>/old")).to_be_visible()
    expect(findings.get_by_text("<work>/b")).to_be_hidden()
    findings.get_by_text(re.compile(r"with \d+ new reads of its own")).click()
    expect(findings.get_by_text("<work>/b")).to_be_visible()
