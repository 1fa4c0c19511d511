"""Finds the process at the other end of a loopback connection, in Linux's /proc."""

import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tfmedic.proxy.socket_table import peer_inode

_PROCESSES = Path("/proc")
_LIKELY = 16


class Peer(NamedTuple):
    name: str
    arguments: list[str]
    environment: dict[str, str]
    directory: Path
    ancestors: list[str]  # by name, as far up as tfmedic


class Peers:
    def __init__(self) -> None:
        self._likely: list[str] = []  # the processes that connected last

    def of(self, connection: socket.socket) -> Peer | None:
        """None for another user's process, or one outside this PID namespace. It blocks."""
        # The kernel's table can skip a row while it changes.
        for _ in range(2):
            with suppress(OSError, ValueError):
                if (inode := peer_inode(connection)) and (process := self._owner(f"socket:[{inode}]")):
                    return _describe(_PROCESSES / process)
        return None

    def _owner(self, link: str) -> str:
        process = next((process for process in self._candidates() if _has_open(process, link)), "")
        if process:
            self._likely = [process, *(other for other in self._likely[:_LIKELY] if other != process)]
        return process

    def _candidates(self) -> Iterator[str]:
        yield from self._likely
        names = (folder.name for folder in _PROCESSES.iterdir())
        yield from sorted(filter(str.isdecimal, names), key=int, reverse=True)


def _has_open(process: str, link: str) -> bool:
    with suppress(OSError), os.scandir(_PROCESSES / process / "fd") as descriptors:
        for descriptor in descriptors:
            with suppress(OSError):
                if os.readlink(descriptor.path) == link:  # noqa: PTH115 (a Path for each is slow)
                    return True
    return False


def _describe(folder: Path) -> Peer:
    pairs = (entry.partition("=") for entry in _words(folder / "environ"))
    ancestors, process = [], folder
    with suppress(OSError):
        while (parent := _parent(process)) not in (0, os.getpid()):
            ancestors.append(_name(process := _PROCESSES / str(parent)))
    return Peer(
        _name(folder),
        _words(folder / "cmdline")[1:],
        {name: value for name, _, value in pairs},
        (folder / "cwd").readlink(),
        ancestors,
    )


def _parent(folder: Path) -> int:
    return int((folder / "stat").read_bytes().rpartition(b")")[2].split()[1])


def _name(folder: Path) -> str:
    """The kernel's name is cut short, but tells a script from its interpreter."""
    short = os.fsdecode((folder / "comm").read_bytes()).strip()
    names = [word.rpartition("/")[2] for word in _words(folder / "cmdline")[:3]]
    return next((name for name in names if name.startswith(short)), short)


def _words(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).removesuffix("\0").split("\0")
