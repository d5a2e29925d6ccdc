"""Starts to listen, and then answers one HTTP request with page.txt in the background.

usage: serve_once.py PORT|SOCKET
"""

import os
import socket
import sys
from pathlib import Path

where = sys.argv[1]
if where.isdigit():
    listener = socket.create_server(("127.0.0.1", int(where)))
else:
    Path(where).unlink(missing_ok=True)
    listener = socket.create_server(where, family=socket.AF_UNIX)
if os.fork() == 0:
    os.closerange(0, 3)
    listener.settimeout(30)
    connection, _ = listener.accept()
    connection.recv(65536)
    connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + Path("page.txt").read_bytes())
