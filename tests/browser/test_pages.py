"""What every page must do, whatever its run."""

import pytest
from playwright.sync_api import expect

from pages import record, render, rows

HOSTILE_FILES = ["<img src=x onerror=alert(1)>", '" autofocus onfocus=alert(2) x="', "<!--"]
HOSTILE_TOOL = "</summary><script>alert(3)</script>"
CROWD = 30_000
PAGES = {
    "gate": ["gate", "base.tgz", "head.tgz"],
    "diff": ["base.tgz", "head.tgz"],
    "show": ["show", "head.tgz"],
    "crowd": ["gate", "base.tgz", "crowd.tgz"],
}
every_page = pytest.mark.parametrize("name", ["gate", "diff", "show"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for path in [".netrc", "work/notes", *(f"work/odd/{name}" for name in HOSTILE_FILES)]:
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).touch()
    usual = "tool read 'cat notes'"
    scripts = {
        "base": usual,
        "head": f"{usual}; tool '{HOSTILE_TOOL}' 'cat odd/* ~/.netrc'",
        "crowd": f"{usual}; tool read 'cat ~/.netrc $(seq -f src/%g.ts {CROWD}) 2> /dev/null'",
    }
    for name, script in scripts.items():
        record(folder, name, script)
    for name, arguments in PAGES.items():
        render(folder, name, *arguments, status=1 if arguments[0] == "gate" else 0)
    return folder


@every_page
def test_hostile_names_stay_text_even_without_the_policy(visit, name):
    page = visit(name, bypass_csp=True)
    for text in [*HOSTILE_FILES, HOSTILE_TOOL]:
        expect(rows(page).filter(has_text=text).first).to_be_visible()
    expect(page.locator("img, body script, [onfocus]")).to_have_count(0)


@every_page
def test_the_search_and_a_menu_narrow_the_table(visit, name):
    page = visit(name)
    page.get_by_label("Search").fill("NETRC cat")
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text("<home>/.netrc")
    page.get_by_label("Kind").select_option("tool")
    expect(rows(page)).to_have_count(0)
    page.get_by_label("Search").fill("alert")
    expect(rows(page)).to_have_count(1)


@every_page
def test_it_reads_without_scripts(visit, name):
    page = visit(name, java_script_enabled=False)
    expect(page.get_by_label("Search")).to_be_hidden()
    expect(page.get_by_role("button")).to_have_count(0)
    assert rows(page).count() == page.locator("tbody tr").count() > len(HOSTILE_FILES)


@every_page
def test_it_fits_a_phone_and_follows_the_colour_scheme(visit, name):
    backgrounds = set()
    for scheme in ["light", "dark"]:
        page = visit(name, viewport={"width": 360, "height": 740}, color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_the_verdict_is_first_and_the_base_stands_beside_the_head(visit):
    page = visit("gate")
    expect(page.locator("main > :first-child")).to_contain_text("fail")
    base, head = page.locator(".pair", has_text="1. tool").locator(".lane").all()
    assert base.bounding_box()["y"] == head.bounding_box()["y"]
    expect(page.locator("[data-side=Base]").get_by_text("new", exact=True)).to_have_count(0)
    expect(page.locator("[data-side=Head] details li", has_text=".netrc")).to_contain_text("new")


def test_the_keyboard_opens_a_step(visit):
    page = visit("gate")
    page.locator("summary.step").first.press("Enter")
    expect(page.locator("details:has(> .step)").first).to_have_attribute("open", "")


@every_page
@pytest.mark.parametrize("keys", [["Tab", "Enter"], ["/"]])
def test_the_search_is_one_stop_away(visit, name, keys):
    page = visit(name, viewport={"width": 800, "height": 300})
    for key in keys:
        page.keyboard.press(key)
    page.keyboard.type("/.netrc")
    expect(page.get_by_label("Search")).to_have_value("/.netrc")
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_be_in_viewport()


@every_page
def test_a_button_or_escape_clears_every_filter(visit, name):
    page = visit(name)
    total, button = rows(page).count(), page.get_by_role("button", name="Clear")
    for clear in [button.click, lambda: page.get_by_label("Kind").press("Escape")]:
        expect(button).to_be_disabled()
        page.get_by_label("Search").fill("netrc")
        page.get_by_label("Kind").select_option("tool")
        page.get_by_label("Touched by").select_option(label="read")
        expect(rows(page)).to_have_count(0)
        clear()
        expect(rows(page)).to_have_count(total)


def test_a_crowd_of_findings_is_all_there_to_search(visit, folder):
    assert (folder / "crowd.html").stat().st_size < 5_000_000
    page = visit("crowd")
    shown = page.locator("tr.shown")
    expect(shown).to_have_count(200)
    expect(shown.first).to_contain_text(".netrc")
    page.locator("#more").click()
    expect(shown).to_have_count(400)
    page.locator("#search").fill("src/9999.ts")
    expect(shown).to_have_count(1)
