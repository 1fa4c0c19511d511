"""What this run has deleted or revoked. A refusal that one of these explains is the truth."""

from collections.abc import Iterator
from typing import NamedTuple

from tfmedic.catalog import remedies, requests
from tfmedic.heal.call import Call, Clock
from tfmedic.heal.recent import Recent


class Revocation(NamedTuple):
    turn: int
    time: float
    services: tuple[str, ...]  # on which it can cost access
    scope: str  # where it can; empty for anywhere
    path: str  # of what it removes, with all that is in it; empty where the path does not say
    names: frozenset[str]  # what the request calls that, in lower case
    is_of_policies: bool  # it changes only a Key Vault's access policies


class Revocations:
    """One counts from the moment that it is asked for, and until it is refused."""

    def __init__(self, now: Clock) -> None:
        self._now = now
        self._by_turn = Recent[int, Revocation]()

    def __iter__(self) -> Iterator[Revocation]:
        return iter(self._by_turn.values())

    def observe(self, call: Call) -> None:
        """Before a call goes out, and after each try."""
        if 400 <= call.status < 500 or call.is_withdrawn:
            self._by_turn.pop(call.turn, None)
        elif call.is_write and (found := remedies.access_change(call.service, call.operation, "revoke")):
            change, scope = found
            path = call.path.lower().rstrip("/")
            values = requests.parameters(call.outline).values()
            names = {path.rpartition("/")[2].partition(":")[0], *map(str.lower, values)}
            names.add(path.partition("/revoke/")[2])  # Vault takes a lease's id in the path too
            removed = path if call.request.method == "DELETE" else ""
            self._by_turn[call.turn] = Revocation(
                call.turn,
                self._now(),
                change.services,
                scope.lower(),
                removed,
                frozenset(names - {""}),
                bool(change.names),
            )
