"""On PYTHONPATH, this notes every address that any Python process looks up or connects to.
It refuses those that are not loopback."""

import os
import sys


def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0].decode() if isinstance(arguments[0], bytes) else arguments[0]
    else:
        return
    with open(os.environ["WATCHED_CONNECTIONS"], "a") as seen:  # noqa: PTH123
        print(host, file=seen)
    if host not in ("127.0.0.1", "localhost"):
        raise OSError(f"{host} is not loopback")


sys.addaudithook(watch)
