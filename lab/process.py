"""A child process whose output can be read while it runs."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

type Command = Sequence[str | Path]

# Only ends a hang: on a busy machine a healthy run can take minutes.
PATIENCE_SECONDS = 480


class Process:
    def __init__(
        self, command: Command, folder: Path, environment: Mapping[str, str], logs: Path, stdin: str = ""
    ) -> None:
        self._stdout = logs.with_suffix(".stdout")
        self._stderr = logs.with_suffix(".stderr")
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self._child = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        self.pid = self._child.pid
        if self._child.stdin:
            with self._child.stdin as pipe:
                pipe.write(stdin.encode())

    def __str__(self) -> str:
        return f"=== {self._stdout.stem}: status {self.status}\n{self.stdout}--- stderr\n{self.stderr}"

    @property
    def status(self) -> int | None:
        return self._child.poll()

    @property
    def stdout(self) -> str:
        return self._stdout.read_text(errors="replace")

    @property
    def stderr(self) -> str:
        return self._stderr.read_text(errors="replace")

    def wait(self, seconds: float = PATIENCE_SECONDS) -> Self:
        try:
            self._child.wait(seconds)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"the command hangs: {self}") from None
        return self

    def wait_until(self, condition: Callable[[], object]) -> None:
        """Waits for something that must happen while the process runs."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if self.status is not None or time.monotonic() > deadline:
                raise TimeoutError(f"waited in vain: {self}")
            time.sleep(0.05)

    def check(self) -> Self:
        if self.wait().status != 0:
            raise ChildProcessError(f"the command failed: {self}")
        return self

    def interrupt(self) -> None:
        """Does what Ctrl-C does: signals the whole process group."""
        os.killpg(self.pid, signal.SIGINT)

    def stop(self) -> None:
        # Once the child has been reaped, its id may belong to someone else.
        if self.status is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._child.wait()
