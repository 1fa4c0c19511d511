"""Plays one scenario twice, and keeps both runs."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from lab.differential.observation import Observation
from lab.differential.runner import play
from lab.differential.scenario import Scenario
from lab.differential.state import managed_types

# When to give up on a wrapped step, measured by the bare one. A provider can retry for twenty minutes.
LIMIT_FACTOR = 5
LIMIT_SECONDS = 60


@dataclass(frozen=True)
class Trial:
    bare: list[Observation]
    wrapped: list[Observation]

    @property
    def resource_types(self) -> set[str]:
        return {name for observation in self.bare for name in managed_types(observation.states)}


def run_trial(scenario: Scenario, *, wrap: bool = True) -> Trial:
    """Without `wrap` the second run is bare too, which tests the scenario instead of tfmedic."""
    with TemporaryDirectory(prefix="tfmedic-lab-") as parent:
        folder = Path(parent) / "sandbox"
        bare = play(scenario, folder, wrapped=False)
        limits = [observation.seconds * LIMIT_FACTOR + LIMIT_SECONDS for observation in bare]
        return Trial(bare, play(scenario, folder, wrap, limits))
