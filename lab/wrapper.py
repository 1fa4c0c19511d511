"""Runs commands under the checkout's `tfmedic run`."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lab.fakes.fake import Fake
from lab.process import Command, Process
from lab.sandbox import Sandbox


class Tfmedic:
    """`intercept` maps each service to its server, as in `Tfmedic(sandbox, arm=azure.arm)`."""

    def __init__(self, sandbox: Sandbox, *options: str, **intercept: Fake) -> None:
        self._sandbox = sandbox
        self._summary_file = sandbox.folder / "summary.json"
        self._options = [*options, f"--summary={self._summary_file}"]
        self._options += [f"--intercept={fake.address}={service}" for service, fake in intercept.items()]

    def start(self, command: Command, stdin: str = "") -> Process:
        program = Path(sys.executable).with_name("tfmedic")
        # An earlier run's summary must not pass for this one's.
        self._summary_file.unlink(missing_ok=True)
        return self._sandbox.start([program, "run", *self._options, "--", *command], stdin)

    def run(self, command: Command) -> Process:
        return self.start(command).wait()

    @property
    def summary(self) -> Mapping[str, Any]:
        return dict(json.loads(self._summary_file.read_text()))

    @property
    def outcomes(self) -> set[tuple[str, str]]:
        """The remedy and outcome of each incident."""
        return {(incident["remedy"], incident["outcome"]) for incident in self.summary["incidents"]}
