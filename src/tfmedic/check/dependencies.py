"""What Terraform waits for. Its graph follows every reference that is written, whatever the values are."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from tfmedic.check.syntax.tree import Argument, Node

if TYPE_CHECKING:
    from tfmedic.check.blocks import Block
    from tfmedic.check.folder import Folder
    from tfmedic.check.modules import Module

type Vertex = tuple[Module, str]
type AddedEdges = Mapping[tuple[Folder, str], Iterable[str]]

_ANYTHING = "?"  # reached where a declaration is missing from what could be read
_CALL = "call"  # what everything in a module waits for
_ALL = "all"  # the end of everything in a module


def dotted(node: Node) -> str:
    """A reference such as aws.west, which JSON writes as a string."""
    while node.kind in ("index", "template") and node.children:
        node = node.children[0]
    return ".".join(node.value) if node.kind == "name" else str(node.value)


def may_depend(block: "Block", other: "Block") -> bool:
    start, known = (block.module, block.name), block.module.configuration.prerequisites
    if start not in known:
        known[start] = _prerequisites(start, {})
    return not known[start].isdisjoint((_ANYTHING, _path(other.module, other.name)))


def is_in_cycle(module: "Module", name: str, added: AddedEdges) -> bool:
    """Whether it would wait for itself, by way of one of its added edges."""
    own = (_ANYTHING, _path(module, name))
    return any(
        not _prerequisites((module, other), added).isdisjoint(own) for other in added[module.folder, name]
    )


def _prerequisites(start: Vertex, added: AddedEdges) -> set[str]:
    reached, pending = set[Vertex](), [start]
    while pending:
        module, name = pending.pop()
        found = {*_edges(module, name), *((module, other) for other in added.get((module.folder, name), ()))}
        pending += found - reached
        reached |= found
    # Edges join declarations, so any instance of a module stands for all.
    return {_ANYTHING if name == _ANYTHING else _path(module, name) for module, name in reached}


def _path(module: "Module", name: str) -> str:
    return _path(module.call.module, f"{module.call.name}.{name}") if module.call else name


def _edges(module: "Module", name: str) -> Iterator[Vertex]:
    folder, call = module.folder, module.call
    kind, _, own = name.partition(".")
    yield module, _CALL
    if name == _CALL:
        if call:
            yield call.module, _CALL
            yield from _mentions(call.module, call.body.arguments, ("depends_on", "count", "for_each"))
    elif name == _ALL:
        yield from (
            (module, declared) for declared in folder.declared if not declared.startswith("provider.")
        )
        yield from [] if folder.is_whole else [(module, _ANYTHING)]
    elif kind == "var":
        yield from _mentions(call.module, call.body.arguments, [own]) if call else ()
    elif kind == "local" and own in folder.locals:
        yield from _mentions(module, folder.locals, [own])
    elif body := folder.declared.get(name):
        for argument in body.all_arguments():
            yield from _references(module, argument)
        yield from _mentions(module, body.arguments, ["depends_on"])
        for block in module.blocks(name)[:1]:
            if kind == "module" and (child := module.child(block)):
                yield child, _ALL
            elif len(body.labels) == 2 and (provider := block.provider):
                yield provider.module, provider.name
    elif not folder.is_whole and (kind in ("local", "module", "data") or "_" in kind):
        yield module, _ANYTHING


def _mentions(module: "Module", arguments: dict[str, Argument], names: Iterable[str]) -> Iterator[Vertex]:
    for name in arguments.keys() & names:
        yield from _references(module, arguments[name])
        if name == "depends_on":
            for node in arguments[name].expression.children:
                yield _vertex(module, dotted(node).replace("[", ".").split("."))


def _references(module: "Module", argument: Argument) -> Iterator[Vertex]:
    for node in argument.expression.walk():
        if node.kind != "name":
            continue
        vertex = _vertex(module, node.value)
        calls = module.blocks(vertex[1]) if node.value[0] == "module" and node.value[2:] else []
        child = module.child(calls[0]) if calls else None
        yield (child, f"output.{node.value[2]}") if child else vertex


def _vertex(module: "Module", words: list[str]) -> Vertex:
    taken = 3 if words[0] in ("data", "ephemeral", "resource") else 2
    return module, ".".join(words[:taken]).removeprefix("resource.")
