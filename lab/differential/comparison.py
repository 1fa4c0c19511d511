"""Finds where a run under test departs from a bare one."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from typing import Any

from lab.differential.observation import Observation
from lab.differential.writes import READ_METHODS

OWN_LINE = re.compile(r"^tfmedic: .*\n", re.M)
EXPLANATION = re.compile(r"\n?error: ")

# Wide enough for tfmedic's start and a busy machine, too narrow for a retry loop.
SLOWER_BY_FACTOR = 1.5
SLOWER_BY_SECONDS = 5


@dataclass(frozen=True)
class Difference:
    step: str
    kind: str
    detail: str

    def __str__(self) -> str:
        return f"{self.step}: {self.kind}\n{self.detail}"


def compare(bare: Sequence[Observation], wrapped: Sequence[Observation]) -> list[Difference]:
    # A run is shorter only if its last step had the wrong status, which is reported.
    return [
        Difference(first.step.name, kind, detail)
        for first, second in zip(bare, wrapped, strict=False)
        for kind, detail in _differences(first, second)
        if detail
    ]


def slow_steps(bare: Sequence[Observation], wrapped: Sequence[Observation]) -> list[Difference]:
    return [
        Difference(first.step.name, "time", f"{first.seconds:.1f} s bare, {second.seconds:.1f} s wrapped")
        for first, second in zip(bare, wrapped, strict=False)
        if second.seconds > first.seconds * SLOWER_BY_FACTOR + SLOWER_BY_SECONDS
    ]


def _differences(bare: Observation, wrapped: Observation) -> Iterator[tuple[str, str]]:
    yield "scenario", _unmet_expectation(bare)
    if wrapped.status != bare.status:
        yield "status", f"bare {_ending(bare)}, wrapped {_ending(wrapped)}"
    yield "stdout", _diff(bare.stdout, wrapped.stdout)
    yield "stderr", _diff(bare.stderr, _commands_own_stderr(wrapped, bare.stderr))
    yield "state", _diff(json.dumps(bare.states, indent=1), json.dumps(wrapped.states, indent=1))
    yield "writes", _diff("\n".join(bare.writes), "\n".join(wrapped.writes))
    if wrapped.summary is not None:
        yield from _interference(wrapped.summary, wrapped.called_an_api)


def _unmet_expectation(bare: Observation) -> str:
    step, output = bare.step, bare.stdout + bare.stderr
    if bare.status != step.status:
        return f"the bare run {_ending(bare)}, not with {step.status}:\n{output}"
    if step.shows not in " ".join(output.split()):
        return f"the bare run does not show {step.shows!r}:\n{output}"
    return ""


def _ending(observation: Observation) -> str:
    if observation.status is None:
        return f"was stopped after {observation.seconds:.0f} s"
    return f"ended with {observation.status}"


def _commands_own_stderr(wrapped: Observation, bare_stderr: str) -> str:
    stderr = OWN_LINE.sub("", wrapped.stderr)
    is_explained = wrapped.status != 0 and EXPLANATION.match(stderr, len(bare_stderr))
    return stderr[: len(bare_stderr)] if is_explained else stderr


def _interference(summary: Mapping[str, Any], called_an_api: bool) -> Iterator[tuple[str, str]]:
    if not summary:
        yield "summary", "tfmedic wrote none"
        return
    yield "held", "\n".join(map(json.dumps, summary["incidents"]))
    yield (
        "sent",
        "\n".join(json.dumps(sent) for sent in summary["sent"] if sent["method"] not in READ_METHODS),
    )
    if called_an_api and not summary["requests"]:
        yield "bypassed", "the server got requests, but the proxy saw none"


def _diff(bare: str, wrapped: str) -> str:
    # Not splitlines, which would hide a changed line ending.
    return "\n".join(unified_diff(bare.split("\n"), wrapped.split("\n"), "bare", "wrapped", n=2, lineterm=""))
