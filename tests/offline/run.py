"""Runs these tests in namespaces where a client can reach only the tests' servers and processes.

usage: run.py [PYTEST_ARGUMENT]...
"""

import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parent / "network"), str(HERE.parent / "clients")]


def main() -> None:
    import namespaces

    namespaces.enter("--pid", "--kill-child", "--mount-proc")
    # A network namespace does not hide the machine's Unix sockets.
    for folder in ["/run", "/var/tmp"]:
        namespaces.mount_empty(folder)
    # Under systemd-resolved, this file is a link into /run.
    if not (resolver := Path("/etc/resolv.conf").resolve()).exists():
        resolver.parent.mkdir(parents=True, exist_ok=True)
        resolver.touch()
    options = ["-p", "no:cacheprovider", "--basetemp", "/var/tmp/offline"]
    # Pytest explains a failed assertion only in the files that this names.
    options += ["-o", "python_files=test_*.py project.py"]
    sys.exit(pytest.main([*options, str(HERE), *sys.argv[1:]]))


if __name__ == "__main__":
    main()
