"""Reads the local state files that a step leaves behind."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

# Each file's content, by its path in the working directory.
type States = Mapping[str, Any]


def read_states(work: Path) -> States:
    return {
        str(file.relative_to(work)): _comparable(json.loads(file.read_text()))
        for file in sorted(work.rglob("*.tfstate"))
        # The one in .terraform holds the backend's settings.
        if file.parent.name != ".terraform" and file.stat().st_size
    }


def _comparable(state: dict[str, Any]) -> dict[str, Any]:
    # One is random, and the other counts saves, which parallel operations may share.
    del state["lineage"], state["serial"]
    if checks := state.get("check_results"):
        checks.sort(key=lambda check: check["config_addr"])
    return state


def resources(states: States) -> Iterator[Mapping[str, Any]]:
    for state in states.values():
        yield from state["resources"]


def managed_types(states: States) -> set[str]:
    return {
        resource["type"]
        for resource in resources(states)
        if resource["mode"] == "managed" and resource["instances"]
    }
