"""Removes from a run what differs even between two bare runs, and nothing else."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from lab.differential.observation import Observation
from lab.differential.progress import without_timing
from lab.differential.scenario import Scenario
from lab.differential.state import States, resources

# Between the lines of a value: as JSON escapes them, or as a plan indents and marks them.
LINE_BREAK = r"(?:\\n|\n *(?:[-+] +)?)"
# A shorter value would be found where it is not meant.
SHORTEST_GENERATED_VALUE = 6


class Normaliser:
    def __init__(self, scenario: Scenario, aliases: Mapping[str, str], history: Sequence[States]) -> None:
        self._masks = scenario.masks
        names = _name_generated_values(scenario.generated, history) | dict(aliases)
        # The longest first, since one value may hold another.
        self._names = [
            (re.compile(LINE_BREAK.join(map(re.escape, value.splitlines()))), names[value])
            for value in sorted(names, key=len, reverse=True)
        ]

    def apply(self, observation: Observation) -> Observation:
        return replace(
            observation,
            stdout=without_timing(self._text(observation.stdout)),
            stderr=without_timing(self._text(observation.stderr)),
            states=self._document(observation.states),
            # Parallel operations reach a server in any order.
            writes=sorted(map(self._text, observation.writes)),
        )

    def _text(self, text: str) -> str:
        for value, name in self._names:
            text = value.sub(name, text)
        for pattern, replacement in self._masks.items():
            text = re.sub(pattern, replacement, text)
        return text

    def _document(self, document: Any) -> Any:
        match document:
            case dict():
                return {self._text(key): self._document(value) for key, value in document.items()}
            case list():
                return [self._document(item) for item in document]
            case str():
                return self._text(document)
        literal = json.dumps(document)
        return document if (text := self._text(literal)) == literal else text


def _name_generated_values(
    generated: Mapping[str, Sequence[str]], history: Sequence[States]
) -> dict[str, str]:
    """Numbers the values of each attribute, so that a needless replacement shows."""
    names: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for states in history:
        for address, value in _generated_values(generated, states):
            if value not in names and len(value) >= SHORTEST_GENERATED_VALUE:
                counts[address] += 1
                names[value] = f"<{address} {counts[address]}>"
    return names


def _generated_values(generated: Mapping[str, Sequence[str]], states: States) -> Iterator[tuple[str, str]]:
    for resource in resources(states):
        for attribute in generated.get(resource["type"], ()):
            for instance in resource["instances"]:
                for value in _values_at(instance["attributes"], attribute.split(".")):
                    yield f"{resource['type']}.{resource['name']}.{attribute}", value


def _values_at(node: Any, path: Sequence[str]) -> Iterator[str]:
    if isinstance(node, list):
        for item in node:
            yield from _values_at(item, path)
    elif node is not None:
        yield from _values_at(node[path[0]], path[1:]) if path else [str(node)]
