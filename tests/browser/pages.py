"""Makes the runs and the pages. ASSAY_DIFF names the binary."""

import json
import os
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("ASSAY_DIFF", REPOSITORY / "target/debug/assay-diff")).resolve()


def record(folder, name, script, status=0):
    """Runs a script in `work`, where `tool NAME LINE` is a tool call."""
    tools = (REPOSITORY / "testdata/programs/tools.sh").read_text()
    command = [BINARY, "record", "-o", folder / f"{name}.tgz", "--", "bash", "-c", tools + script]
    variables = {"HOME": str(folder), "PATH": "/usr/bin:/bin"}
    assert subprocess.run(command, cwd=folder / "work", env=variables).returncode == status


def render(folder, name, *arguments, status=None):
    """Writes a page, and returns the same report as JSON."""
    command = [BINARY, *arguments, "--format", "json", "--report", f"html={name}.html"]
    ran = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE)
    assert status is None or ran.returncode == status
    return json.loads(ran.stdout)


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def partners(page):
    """The numbers of the base's call and the head's in each row of the timeline, or 0 for none."""
    number = "lane => parseInt(lane.querySelector('b')?.textContent) || 0"
    each = f"pairs => pairs.map(pair => [...pair.children].map({number}))"
    return page.locator(".pair:has(b)").evaluate_all(each)


def rows(page):
    return page.locator("tbody tr:visible")
