"""All that is kept of one step of one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lab.differential.scenario import Step
from lab.differential.state import States


@dataclass(frozen=True)
class Observation:
    step: Step
    # None if it was stopped at its time limit.
    status: int | None
    seconds: float
    stdout: str
    stderr: str
    states: States
    writes: Sequence[str]
    called_an_api: bool
    # None for a bare run, and empty if tfmedic wrote none.
    summary: Mapping[str, Any] | None
