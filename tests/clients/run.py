"""Runs these tests in namespaces where no client can reach more than loopback.

usage: run.py [PYTEST_ARGUMENT]...
"""

import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "network"))


def main() -> None:
    import namespaces
    import network

    namespaces.enter()
    # Codex refuses a home in /tmp, and agents read the instructions of any repository above them.
    namespaces.mount_empty("/var/tmp")
    namespaces.replace_etc(network.ETC, Path("/var/tmp"))
    options = ["-p", "no:cacheprovider", "--basetemp", "/var/tmp/clients"]
    sys.exit(pytest.main([*options, str(HERE), *sys.argv[1:]]))


if __name__ == "__main__":
    main()
