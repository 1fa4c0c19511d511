"""A process that passes one of the command's output streams on, and gives tfmedic a copy.

Terraform dies of a closed pipe, with its state unsaved and its lock held. So this is not a thread of
tfmedic's: it goes on after a SIGKILL, and for as long as a daemon that the command left still writes.
It runs as a script, and imports only the standard library. Its exit status is the errno, if any, with which
output was lost.
"""

import os
import select
import signal
import sys

SOURCE, DESTINATION, COPY = 0, 1, 2
FINISH = b"f"  # from tfmedic, on the copy's socket: the command has exited
_READ_BYTES = 1 << 20
_MOST_READS_PENDING = 64  # more than a terminal can hold


class _Relay:
    def __init__(self) -> None:
        self.errno = 0
        self._is_copying = True
        self._is_orphaned = False

    def run(self) -> None:
        # Windows cannot wait for two pipes. There tfmedic waits for the copy to end.
        while sys.platform == "win32" or COPY not in select.select([SOURCE, COPY], [], [])[0]:
            if not self._pass_on():
                return
        self._is_orphaned = _read(COPY) != FINISH
        for _ in range(_MOST_READS_PENDING):
            if select.select([SOURCE], [], [], 0)[0] and not self._pass_on():
                return
        self._is_copying = False
        os.close(COPY)
        while self._pass_on():
            pass

    def _pass_on(self) -> bool:
        data = _read(SOURCE)
        # Where the reader has gone, the command is to learn it as it would alone, unless it is saving
        # its state after tfmedic was killed.
        error = _write(DESTINATION, data)
        is_read = not isinstance(error, ConnectionError) or self._is_orphaned
        if error and not isinstance(error, ConnectionError):  # such as a full disk, which kills no command
            self.errno = error.errno or 0
        if self._is_copying:
            _write(COPY, data)
        return bool(data) and is_read


def _read(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, _READ_BYTES)
    except OSError:  # how a terminal ends
        return b""


def _write(descriptor: int, data: bytes) -> OSError | None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # whoever shares the descriptor has made it so
            select.select([], [descriptor], [])
        except OSError as error:
            return error
    return None


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a Windows console signals all its processes
    (relay := _Relay()).run()
    sys.exit(relay.errno)
