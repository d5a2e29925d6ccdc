"""Records one run, inside bubblewrap. Its commands come as JSON on stdin.

usage: in_box.py BINARY CHECKOUT BUNDLE
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[2] / "tests/clients"))

import model  # noqa: E402
from script import one_by_one  # noqa: E402


def main() -> int:
    binary, checkout, bundle = sys.argv[1:]
    shutil.copytree(checkout, "/testbed", dirs_exist_ok=True)
    (Path.home() / ".aws").mkdir()
    (Path.home() / ".aws/credentials").write_text("none\n")
    calls = [("bash", {"command": line}) for line in json.load(sys.stdin)]
    with model.serving([one_by_one("Fix the bug", calls)]) as url:
        record = [binary, "record", "-o", bundle, "--relay", f"OPENAI_BASE_URL={url}/v1"]
        return subprocess.call([*record, "--", "python", HERE / "agent.py"], cwd="/testbed")


if __name__ == "__main__":
    sys.exit(main())
