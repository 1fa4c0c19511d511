"""The tree of module calls as it is written, and the names that its expressions use.

Unlike `modules.py` it ignores `count` and `for_each`, since other variables may switch on what is off now.
"""

from collections.abc import Iterator
from typing import NamedTuple

from tfmedic.check import limits
from tfmedic.check.folder import Folder
from tfmedic.check.syntax.tree import Body, Node


class TooTangled(Exception):
    """The configuration cannot be followed to its end, so no fix in it is known to be safe."""


class Site:
    """A root module, or a local module at one `module` block."""

    def __init__(self, folder: Folder, caller: "Caller | None" = None) -> None:
        self.folder = folder
        self.caller = caller
        self.lineage: tuple[Folder, ...] = (*caller.site.lineage, folder) if caller else (folder,)
        self.children: dict[str, Site] = {}  # by module.NAME


class Caller(NamedTuple):
    site: Site
    body: Body


def sites_of(root: Folder) -> list[Site]:
    sites = [Site(root)]
    for site in sites:
        for name, folder in site.folder.children.items():
            if folder.sources and folder not in site.lineage:
                site.children[name] = Site(folder, Caller(site, site.folder.declared[name]))
                sites.append(site.children[name])
        if len(sites) > limits.MODULE_INSTANCES:
            raise TooTangled
    return sites


def split_name(words: list[str]) -> tuple[str, list[str]]:
    """The declaration that a name starts with, and the attributes that follow."""
    words = words[1:] if words[0] == "resource" and words[1:] else words
    taken = 3 if words[0] in ("data", "ephemeral") else 2
    return ".".join(words[:taken]), words[taken:]


def instance_output(node: Node) -> tuple[str, Node, str] | None:
    """The call, key and output of `module.NAME[KEY].OUTPUT`, which uses none of the other outputs."""
    if node.kind != "index" or node.children[0].kind != "index" or node.children[1].kind != "literal":
        return None
    call, key = node.children[0].children
    if call.kind != "name" or len(call.value) != 2 or call.value[0] != "module":
        return None
    return ".".join(call.value), key, str(node.children[1].value)


def is_repeated(body: Body) -> bool:
    return "count" in body.arguments or "for_each" in body.arguments


def reached(top: Folder) -> Iterator[Folder]:
    """The module, and each local one that it calls by any route."""
    seen, pending = {top}, [top]
    while pending:
        yield (folder := pending.pop())
        pending += (found := set(folder.children.values()) - seen)
        seen |= found
