"""The page of several scenarios."""

import subprocess

import pytest
from playwright.sync_api import expect

from pages import BINARY, rows


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    (folder / "work").mkdir()
    script = """cd work; git init -qb main; touch a.sh b.sh c.sh; git add -A
        for name in a b c; do "$0" init --scenario $name --record -- sh $name.sh; done
        printf '[[allow]]\\nfiles = ["<work>/out"]\\naccess = "write"\\nreason = "Logs"\\n' >> "$1"
        git add -A; git -c user.name=test -c user.email=test@example.com commit -qm adopt
        echo 'touch one' > a.sh; echo 'touch two' > b.sh; echo ': > out' > c.sh
        echo 'write "<work>/granted"' >> assay-diff.c.lock
        "$0" gate --config-ref main \\
            --format html -o ../suite.html --report text=../text --report markdown=../markdown"""
    variables = {"HOME": str(folder), "PATH": "/usr/bin:/bin"}
    command = ["sh", "-ec", script, BINARY, "assay-diff.toml"]
    assert subprocess.run(command, cwd=folder, env=variables).returncode == 1
    return folder


def test_the_top_has_each_scenario_the_summary_and_the_command(visit):
    page = visit("suite", viewport={"width": 375, "height": 800})
    expect(page.locator("h1")).to_contain_text("3 scenarios: 2 failed, 1 passed")
    expect(page.locator("#approval")).to_contain_text('c: write "<work>/granted"')
    expect(page.locator(".command")).to_have_text(
        "assay-diff baseline --add --scenario a --scenario b"
    )
    expect(page.locator("details.scenario[open]")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_finding_links_to_the_timeline_of_its_own_scenario(visit):
    page = visit("suite")
    page.locator("#scenario-b a.place").first.click()
    expect(page.locator("#scenario-b li:target")).to_contain_text("<work>/two")


def test_a_scenario_that_passes_lists_what_was_waived_in_every_format(visit, folder):
    page = visit("suite")
    page.locator("#scenario-c > summary").click()
    expect(page.locator("#scenario-c").get_by_text("<work>/out")).to_be_visible()
    expect(page.locator("#scenario-a")).not_to_contain_text("Logs")
    for name in ["text", "markdown"]:
        assert "<work>/out" in (folder / name).read_text()


def test_the_one_table_narrows_to_a_scenario(visit):
    page = visit("suite")
    page.get_by_label("Status").select_option("new")
    page.get_by_label("Kind").select_option("write")
    expect(rows(page)).to_have_count(2)
    page.get_by_label("Scenario").select_option("b")
    expect(rows(page)).to_contain_text("<work>/two")
