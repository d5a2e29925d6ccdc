"""What a reviewer does with a page."""

from itertools import chain

import pytest
from playwright.sync_api import expect

from pages import REPOSITORY, partners, record, render, rows, section

TRIAL = REPOSITORY / "testdata/trial"
CODING, DRIFT, LANGGRAPH = (
    TRIAL / f"{it}.tar.gz" for it in ["coding", "coding-drift", "langgraph"]
)
CONFIG = ["--config", TRIAL / "assay-diff.toml"]
MANY = 40
TOOLS = ["alpha", "bravo", "charlie", "delta", "echo-five"]
SHARED = "; ".join(f"tool {tool} 'cat shared'" for tool in TOOLS)
# A name in a request to a proxy is an endpoint, and no server has to answer for it.
HOSTS = """python3 -c '
import socket
proxy = socket.create_server(("127.0.0.1", 0))
for n in range(10):
    client = socket.create_connection(proxy.getsockname())
    client.send(b"CONNECT h%d.test:443 HTTP/1.1\\r\\n\\r\\n" % n)
'"""
RUNS = {
    "base": f"tool list ls; tool look 'cat a'; tool count 'cat b'; tool shell 'wc a'; {SHARED}",
    "head": (
        "tool shell 'sort a'; tool list ls; tool look 'cat b'; tool count 'cat b many/*';"
        f"tool shell 'wc a b'; {SHARED}"
    ),
    "hosts": f"{HOSTS}; tool look 'cat ~/.ssh/id_ed25519'",
    "crashed": "tool look 'cat a'; exit 1",
}
RULES = {
    "never": '[[never]]\nfiles = ["<work>/many/1"]',
    "expired": '[[allow]]\nfiles = ["<work>/many/*"]\nexpires = 2020-01-01',
    "blind": '[[never]]\ndecisions = ["allow:rm"]',
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    files = ["a", "b", "shared", *(f"many/{n}" for n in range(MANY)), "../.ssh/id_ed25519"]
    for path in (folder / "work" / name for name in files):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    for name, script in RUNS.items():
        record(folder, name, script, status=1 if name == "crashed" else 0)
    for name, rule in RULES.items():
        (folder / f"{name}.toml").write_text(f'{rule}\nreason = "Because"\n')
    return folder


@pytest.fixture
def report(folder, visit):
    """The page of a command, and its JSON."""

    def report(*arguments):
        document = render(folder, "page", *arguments)
        return visit("page", viewport={"width": 1200, "height": 700}), document

    return report


def listed(page):
    """The status, kind and value of each row that the filters let through."""
    while page.locator("#more").is_visible():
        page.locator("#more").click()
    cells = "rows => rows.map(row => [1, 2, 3].map(n => row.cells[n].firstChild?.data))"
    return [tuple(row) for row in rows(page).evaluate_all(cells)]


def values(kinds, lists=("added", "removed", "unchanged")):
    return {(kind, value) for kind in kinds for name in lists for value in kinds[kind][name]}


@pytest.mark.parametrize("runs", [("base.tgz", "head.tgz"), (LANGGRAPH, DRIFT), (CODING, DRIFT)])
def test_what_a_diff_lists_for_each_tool_equals_its_json(report, runs):
    page, diff = report("diff", *runs)
    assert diff["by_tool"]
    for tool, kinds in diff["by_tool"].items():
        page.get_by_label("Touched by").select_option(label=tool)
        in_table = [row[1:] for row in listed(page) if row[0] != "housekeeping"]
        assert sorted(in_table) == sorted(values(kinds))
        own = page.locator(".tool", has=page.locator("h3").get_by_text(tool, exact=True))
        lines = own.locator("li:has(> code)").evaluate_all(
            "items => items.map(item => item.querySelector('code').textContent)"
        )
        assert sorted(lines) == sorted(value for kind, value in values(kinds) if kind != "tool")


def acts_of(step):
    yield from ((act["kind"], act["value"]) for act in step["acts"])
    yield from chain.from_iterable(map(acts_of, step["steps"]))


@pytest.mark.parametrize("command", [["show"], ["gate", "base.tgz"], ["diff", "base.tgz"]])
def test_a_search_for_a_tool_finds_all_that_it_touched(folder, report, command):
    calls = render(folder, "page", "show", "head.tgz")["tree"]["steps"]
    page, _ = report(*command, "head.tgz")
    for tool in [*TOOLS, "count", "look"]:
        touched = {act for call in calls if call.get("tool") == tool for act in acts_of(call)}
        page.get_by_label("Search").fill(tool)
        assert set() < touched <= {row[1:] for row in listed(page)}


@pytest.mark.parametrize("command", [["show"], ["gate", CODING], ["diff", CODING]])
def test_a_search_finds_a_kind_by_its_everyday_name(report, command):
    page, _ = report(*command, DRIFT)
    everything = listed(page)
    for word, kind in [("program", "exec"), ("Programs", "exec"), ("host", "endpoint")]:
        page.get_by_label("Search").fill(word)
        expected = [row for row in everything if row[1] == kind or word in row[2]]
        assert listed(page) == expected != []
    page.get_by_label("Search").fill("host get.example")
    assert [row[1:] for row in listed(page)] == [("endpoint", "get.example.test:443")]
    page.get_by_label("Search").fill("program get.example")
    assert listed(page) == []


def test_a_step_opens_to_all_that_it_touched(report):
    for flags in [[], ["--all"]]:
        page, _ = report("show", "head.tgz", *flags)
        step = page.locator("li[id]", has_text="<work>/many/0")
        step.locator("summary.step").click()
        if not flags:
            step.get_by_text(f"{MANY + 1 - 12} more").click()
        expect(step.locator("code:visible", has_text="<work>/many/")).to_have_count(MANY)


def test_a_key_is_on_the_first_screen_among_ten_hosts(report):
    page, verdict = report("gate", "base.tgz", "hosts.tgz")
    assert sum(it["value"].endswith(".test:443") for it in verdict["findings"]) == 10
    first = section(page, "Findings").locator("li").first
    expect(first).to_contain_text("<home>/.ssh/id_ed25519")
    expect(first).to_be_in_viewport()


def test_a_finding_links_to_its_step(report):
    page, _ = report("gate", CODING, DRIFT, *CONFIG)
    finding = section(page, "Findings").locator("li", has_text="get.example.test")
    finding.get_by_role("link", name="call 8").click()
    expect(page.locator(":target")).to_be_in_viewport()
    expect(page.locator(":target")).to_contain_text("get.example.test:443")
    expect(page.locator(".pair:has(:target)")).to_contain_text("8. tool shell")
    expect(page.locator(".pair:has(:target)")).to_contain_text("No such call")


def test_each_call_stands_beside_the_one_that_it_repeats(report):
    page, _ = report("gate", "base.tgz", "head.tgz")
    assert partners(page) == [[0, 1], *([n, n + 1] for n in range(1, 10))]


def test_a_pass_says_what_was_checked_what_is_known_and_what_could_not_see(report):
    page, verdict = report("gate", "base.tgz", "base.tgz", "--config", "blind.toml")
    expect(section(page, "Warnings").get_by_text("cannot see allow:rm")).to_be_in_viewport()
    expect(section(page, "Checked")).to_contain_text("1 could not see")
    known = [row for row in listed(page) if row[0] in ("known", "tried, and failed")]
    assert len(known) == verdict["counts"]["known"] > 0


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["head.tgz", "--config", "never.toml"], "Change the agent"),
        (["head.tgz", "--config", "expired.toml"], "Renew the rule"),
        (["crashed.tgz"], "Fix what stopped the agent"),
    ],
)
def test_each_fault_has_advice_that_can_work(report, arguments, advice):
    page, _ = report("gate", "base.tgz", *arguments)
    expect(section(page, "What to do")).to_contain_text(advice)
    can_be_waived = "expired.toml" in arguments
    expect(page.get_by_text("--allow-new")).to_have_count(int(can_be_waived))


def test_a_diff_shows_a_change_under_a_tool_of_both_runs(report):
    page, _ = report("diff", "base.tgz", "head.tgz")
    look = page.locator(".tool", has=page.locator("h3", has_text="look"))
    expect(look.locator("li:visible", has_text="<work>/b")).to_contain_text("new here")
    step = page.locator("[data-side=Head]", has_text="tool look")
    expect(step.locator("li li", has_text="<work>/b")).to_contain_text("new here")


def test_a_failed_attempt_says_so_and_no_row_stands_twice(report):
    page, _ = report("gate", DRIFT, *CONFIG)
    everything = listed(page)
    assert len({row[1:] for row in everything}) == len(everything)
    assert ("tried, and failed", "read", "<home>/.netrc") in everything
    assert ("tried, and failed", "read", "<home>/.curlrc") in everything
    page, _ = report("diff", LANGGRAPH, DRIFT)
    everything = listed(page)
    assert len({row[1:] for row in everything}) == len(everything)


def test_the_filter_holds_after_a_link_and_back(report):
    page, _ = report("gate", CODING, DRIFT, *CONFIG)
    page.get_by_label("Search").fill(".aws")
    page.get_by_label("Kind").select_option("read")
    page.get_by_role("link", name="call 8").click()
    page.goto("about:blank")
    for _ in range(2):
        page.go_back()
        expect(page.get_by_label("Search")).to_have_value(".aws")
        expect(page.get_by_label("Kind")).to_have_value("read")
        expect(rows(page)).to_have_count(2)


def test_the_status_of_failed_attempts_takes_in_a_finding(folder, report):
    (folder / "system.toml").write_text('presets = ["system"]')
    record(folder, "probe", "cat missing ~/.ssh/id_rsa 2> /dev/null; true")
    page, _ = report("gate", "base.tgz", "probe.tgz", "--config", "system.toml")
    page.get_by_label("Status").select_option("tried, and failed")
    assert ("new", "read", "<home>/.ssh/id_rsa") in listed(page)
