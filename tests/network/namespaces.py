"""Moves this program into namespaces of its own."""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

HOST_NAME = "machine"
OUTSIDE = "NETWORK_RIG_OUTSIDE"
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def enter(*flags: str) -> None:
    """Starts this program again under `unshare`, with any further flags, and returns only there."""
    current = {os.readlink(f"/proc/self/ns/{kind}") for kind in ["user", "net", "mnt", "uts"]}
    outside = os.environ.pop(OUTSIDE, None)
    if outside is None:
        unshare = ["unshare", "--map-root-user", "--net", "--mount", "--uts", *flags]
        variables = {**os.environ, OUTSIDE: " ".join(current)}
        os.execvpe("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]], variables)
    if len(set(outside.split()) - current) != len(current):
        sys.exit(f"not in namespaces of our own: unset {OUTSIDE}")
    socket.sethostname(HOST_NAME)
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def mount_empty(folder: str | Path) -> None:
    subprocess.run(["mount", "-t", "tmpfs", "none", folder], check=True)


def replace_etc(files: dict[str, str], scratch: Path) -> None:
    for name, text in files.items():
        (scratch / name).write_text(text)
        subprocess.run(["mount", "--bind", scratch / name, f"/etc/{name}"], check=True)
    # glibc asks nscd first, and a network namespace does not hide its socket.
    if Path("/var/run/nscd").is_dir():
        mount_empty("/var/run/nscd")
