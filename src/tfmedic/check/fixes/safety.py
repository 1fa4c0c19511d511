"""Declines each proposed fix that may change more than it is meant to, or close a cycle."""

from collections.abc import Iterator, Sequence

from tfmedic.check.configuration import Configuration
from tfmedic.check.dependencies import is_in_cycle
from tfmedic.check.fixes.calls import TooTangled, reached, sites_of
from tfmedic.check.fixes.edits import Edit, Fix
from tfmedic.check.fixes.flow import Flow, Origins
from tfmedic.check.fixes.readers import objections
from tfmedic.check.folder import Folder
from tfmedic.check.source import Source


def unsafe_edits(fixes: Sequence[Fix], configurations: Sequence[Configuration]) -> dict[Edit, str]:
    """With the reasons. A file may serve several configurations, and an edit has to be safe in all."""
    by_source: dict[Source, list[Fix]] = {}
    for fix in fixes:
        by_source.setdefault(fix.edit.span.source, []).append(fix)
    reasons: dict[Edit, str] = {}
    for configuration in configurations if fixes else ():
        folders = list(reached(configuration.root.folder))
        sources = {source for folder in folders for source in folder.sources}
        sources.update(argument.source for argument in (configuration.variables or {}).values())
        if own := [fix for source in sources for fix in by_source.get(source, ())]:
            reasons |= _unsafe_in(configuration, folders, own)
    return reasons


def _unsafe_in(configuration: Configuration, folders: list[Folder], fixes: list[Fix]) -> dict[Edit, str]:
    everything = [fix.edit for fix in fixes]
    if configuration.variables is None or not all(folder.is_whole for folder in folders):
        return dict.fromkeys(everything, "a file or a local module of this configuration could not be read")
    try:
        flow = Flow(Origins(fixes), configuration.variables)
        reasons = objections(flow, sites_of(configuration.root.folder))
    except (TooTangled, RecursionError):
        return dict.fromkeys(everything, "this configuration's references could not be followed to their end")
    return reasons | dict.fromkeys(_closing_cycles(configuration, fixes), "it would close a dependency cycle")


def _closing_cycles(configuration: Configuration, fixes: list[Fix]) -> Iterator[Edit]:
    """All the edits of a cycle: to make only some would fix the others' order the wrong way round."""
    added: dict[tuple[Folder, str], set[str]] = {}
    edits: dict[Folder, dict[str, set[Edit]]] = {}
    for fix in (fix for fix in fixes if fix.waits_for):
        folder, name = fix.block.module.folder, fix.block.name
        added.setdefault((folder, name), set()).update(other.name for other in fix.waits_for)
        edits.setdefault(folder, {}).setdefault(name, set()).add(fix.edit)
    for module in configuration.modules if added else ():
        for name, own in edits.get(module.folder, {}).items():
            yield from own if is_in_cycle(module, name, added) else ()
