"""Takes Azure resource ids apart."""

import re
from dataclasses import dataclass
from typing import Self

GROUP = "Microsoft.Resources/subscriptions/resourceGroups"
_ID = re.compile(
    r"/subscriptions/[^/]+/resourceGroups/(?P<group>[^/]+)"
    # A role assignment hangs below its scope, so only the last provider counts.
    r"(?:(?:/.+)?/providers/(?P<namespace>[^/]+)(?P<pairs>(?:/(?!providers/)[^/]+/[^/]+)+))?",
    re.I,
)


@dataclass(frozen=True)
class ResourceId:
    """A resource group, or something in one."""

    path: str
    type: str

    @classmethod
    def parse(cls, path: str) -> Self | None:
        if not (parts := _ID.fullmatch(path)):
            return None
        path = path.replace("/resourcegroups/", "/resourceGroups/")
        if not parts["namespace"]:
            return cls(path, GROUP)
        return cls(path, "/".join([parts["namespace"], *parts["pairs"].split("/")[1::2]]))

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def key(self) -> str:
        """The id in lower case, since the provider's versions differ in how they spell it."""
        return self.path.lower()


def is_within(path: str, scope: str) -> bool:
    return f"{path}/".lower().startswith(f"{scope}/".lower())
