"""Asks Linux for the inode of the socket at the other end of a loopback connection."""

import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

type Address = tuple[str, int]

_TABLES = Path("/proc/net")
_MAPPED = bytes(10) + b"\xff\xff"  # an IPv6 socket has this before an IPv4 address

# See sock_diag(7).
_NETLINK_SOCK_DIAG, _BY_FAMILY, _IS_REQUEST = 4, 20, 1
_HEADER = struct.Struct("=IHHII")
_QUESTION = struct.Struct("!BBxx4sHH16s16sxxxx8s")
_ANY_STATE, _ANY_COOKIE = b"\xff" * 4, b"\xff" * 8
_ANSWER = struct.Struct("=4xH78xI")  # its type, and the inode


def peer_inode(connection: socket.socket) -> int:
    """Zero if there is none."""
    theirs, ours = connection.getpeername(), connection.getsockname()
    return _by_netlink(theirs, ours) or _from_tables(theirs, ours)


def _by_netlink(theirs: Address, ours: Address) -> int:
    """Its time does not grow with the machine's connections. Sandboxes such as gVisor lack it."""
    ends = (theirs[1], ours[1], socket.inet_aton(theirs[0]), socket.inet_aton(ours[0]))
    question = _QUESTION.pack(socket.AF_INET, socket.IPPROTO_TCP, _ANY_STATE, *ends, _ANY_COOKIE)
    header = _HEADER.pack(_HEADER.size + len(question), _BY_FAMILY, _IS_REQUEST, 0, 0)
    with (
        suppress(OSError, struct.error),
        socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel,
    ):
        kernel.send(header + question)
        kind, inode = _ANSWER.unpack_from(kernel.recv(4096, socket.MSG_DONTWAIT))
        return int(inode) if kind == _BY_FAMILY else 0
    return 0


def _from_tables(theirs: Address, ours: Address) -> int:
    for table, prefix in (("tcp", b""), ("tcp6", _MAPPED)):
        wanted = f" {_listed(prefix, *theirs)} {_listed(prefix, *ours)} "
        with (_TABLES / table).open() as rows:
            if row := next((row for row in rows if wanted in row), None):
                return int(row.split()[9])
    return 0


def _listed(prefix: bytes, host: str, port: int) -> str:
    """An address as the table prints it: 32-bit words in the machine's byte order."""
    packed = prefix + socket.inet_aton(host)
    words = (int.from_bytes(packed[at : at + 4], sys.byteorder) for at in range(0, len(packed), 4))
    return "".join(f"{word:08X}" for word in words) + f":{port:04X}"
