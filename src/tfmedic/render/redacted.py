"""A redacted log, and the count of what went from it."""

from collections.abc import Mapping

from tfmedic.patterns import native
from tfmedic.render.terminal import inert
from tfmedic.render.wording import counted

# Every character or command that `inert` changes has one of these. A log seldom has any.
_SUSPECT = r"[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]|\xe2[\x80\x81]|##|(?<![\w:])::"


def inert_bytes(block: bytes) -> bytes:
    return inert(block.decode(errors="replace")).encode() if native(_SUSPECT).search(block) else block


def count_lines(
    secrets: Mapping[str, int],
    identifiers: Mapping[str, int] | None,
    omitted: Mapping[str, int] | None = None,
) -> list[str]:
    replaced = (
        "kept the identifiers" if identifiers is None else f"replaced {_counted(identifiers, 'identifier')}"
    )
    return [
        f"removed {_counted(secrets, 'secret')}",
        replaced,
        *([f"issue.md leaves out {_counted(omitted, 'text')}; the other files have them"] if omitted else []),
        "a secret with an ordinary name and no known shape is not found: read the result before you post it",
    ]


def _counted(counts: Mapping[str, int], noun: str) -> str:
    kinds = ", ".join(f"{kind}: {count}" for kind, count in sorted(counts.items()))
    return counted(sum(counts.values()), noun) + (f" ({kinds})" if kinds else "")
