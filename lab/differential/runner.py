"""Plays a scenario once, bare or wrapped, in a fresh sandbox."""

import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from lab.differential.normaliser import Normaliser
from lab.differential.observation import Observation
from lab.differential.scenario import Scenario, Step
from lab.differential.stage import Stage
from lab.differential.state import read_states
from lab.differential.writes import describe
from lab.network import NamespaceNetwork
from lab.process import PATIENCE_SECONDS
from lab.sandbox import Sandbox
from lab.wrapper import Tfmedic


def play(scenario: Scenario, folder: Path, wrapped: bool, limits: Iterable[float] = ()) -> list[Observation]:
    """Returns each step, normalised, up to the first that ends with the wrong status.

    The folder is made and removed, so that the next run can have the same paths. `limits` are the seconds
    that each step may take.
    """
    observations = []
    folder.mkdir()
    try:
        # Only a namespace gives every run the same ports, and a bare run no proxy at all.
        with Sandbox(folder, NamespaceNetwork) as sandbox:
            stage = Stage(sandbox)
            with closing(scenario.script(stage)) as steps:
                for step, limit in zip(steps, chain(limits, repeat(PATIENCE_SECONDS)), strict=False):
                    observations.append(_observe(stage, step, wrapped, limit))
                    if observations[-1].status != step.status:
                        break
    finally:
        shutil.rmtree(folder)
    normaliser = Normaliser(scenario, stage.aliases, [observation.states for observation in observations])
    return [normaliser.apply(observation) for observation in observations]


def _observe(stage: Stage, step: Step, wrapped: bool, limit: float) -> Observation:
    tfmedic = Tfmedic(stage.sandbox, *stage.options) if wrapped else None
    earlier = [len(watched.server.journal) for watched in stage.watched]

    started = time.monotonic()
    process = (tfmedic or stage.sandbox).start(step.command, step.stdin)
    with suppress(TimeoutError):
        process.wait(limit)
    status, seconds = process.status, time.monotonic() - started
    process.stop()

    traffic = [
        (watched, exchange)
        for watched, start in zip(stage.watched, earlier, strict=True)
        for exchange in watched.server.journal[start:]
    ]
    return Observation(
        step=step,
        status=status,
        seconds=seconds,
        stdout=process.stdout,
        stderr=process.stderr,
        states=read_states(stage.sandbox.work),
        writes=[
            describe(watched.server.host, exchange)
            for watched, exchange in traffic
            if watched.is_write(exchange.request)
        ],
        called_an_api=any(not watched.may_tunnel for watched, _ in traffic),
        summary=_summary(tfmedic) if tfmedic else None,
    )


def _summary(tfmedic: Tfmedic) -> Mapping[str, Any]:
    try:
        return tfmedic.summary
    except FileNotFoundError:
        return {}
