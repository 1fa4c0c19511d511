"""Ids derived from names, so that two runs of a scenario see the same ones."""

import hashlib
from uuid import NAMESPACE_URL, uuid5


def guid(name: str) -> str:
    return str(uuid5(NAMESPACE_URL, name))


def digest(name: str, size: int) -> bytes:
    return hashlib.shake_128(name.encode()).digest(size)
