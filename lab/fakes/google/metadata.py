"""A stand-in for the metadata server of a Google VM, which knows nothing.

The provider asks it at each start, even with a token of its own. It speaks HTTP without TLS.
"""

import socket
from http.client import parse_headers

from lab.listener import Listener


class Metadata(Listener):
    def converse(self, client: socket.socket) -> None:
        with client.makefile("rb") as stream:
            stream.readline()
            parse_headers(stream)
        client.sendall(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
