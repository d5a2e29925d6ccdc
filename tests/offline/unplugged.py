"""Runs a command on a network that has only loopback, with no resolver and no server.

usage: unplugged.py COMMAND...
"""

import os
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "network"))


def main() -> None:
    import namespaces

    namespaces.enter()
    with tempfile.TemporaryDirectory() as scratch:
        namespaces.replace_etc({"resolv.conf": ""}, Path(scratch))
    os.execvp(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    main()
