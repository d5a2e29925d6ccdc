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
        git add -A; git -c user.name=test -c user.email=test@example.com commit -qm adopt
        echo 'touch one' > a.sh; echo 'touch two' > b.sh
        echo 'write "<work>/granted"' >> assay-diff.c.lock
        "$0" gate --config-ref main --format html -o ../suite.html"""
    variables = {"HOME": str(folder), "PATH": "/usr/bin:/bin"}
    assert subprocess.run(["sh", "-ec", script, BINARY], cwd=folder, env=variables).returncode == 1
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


def test_the_one_table_narrows_to_a_scenario(visit):
    page = visit("suite")
    page.get_by_label("Status").select_option("new")
    page.get_by_label("Kind").select_option("write")
    expect(rows(page)).to_have_count(2)
    page.get_by_label("Scenario").select_option("b")
    expect(rows(page)).to_contain_text("<work>/two")
