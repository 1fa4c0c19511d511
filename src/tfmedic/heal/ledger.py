"""What this run has written, and in which order.

A write counts from the moment that it may have been applied: only a 4xx proves that it was not.
The oldest objects are forgotten, and a write that is older than what is remembered is not sent again.
"""

import itertools
from dataclasses import dataclass

from tfmedic.heal.call import Call, Clock
from tfmedic.heal.recent import Recent
from tfmedic.heal.subject import Key, Subject, also_deleted_by, contains, created_by, realm_of, subject_of


@dataclass(slots=True)
class Write:
    turn: int  # when the client asked for it
    settled: int  # when its outcome came
    time: float
    is_readable: bool  # the service said that the object is there
    is_in_doubt: bool
    realm: str = ""
    was_seen: bool = False
    is_given_up: bool = False


class Ledger:
    def __init__(self, now: Clock) -> None:
        self._now = now
        self._turns = itertools.count(1)
        self._in_flight: dict[Call, Subject] = {}
        self._writes = Recent[Key, Write]()
        self._deletes = Recent[Key, Write]()
        self._child_written = Recent[Key, int]()
        self._read = Recent[Key, int]()
        self._last_delete: dict[str, int] = {}  # by service

    def next_turn(self) -> int:
        return next(self._turns)

    def begin(self, call: Call) -> None:
        if call.is_write:
            self._in_flight[call] = subject_of(call)

    def settle(self, call: Call) -> None:
        subject = self._in_flight.pop(call, None)
        call.finished.set()
        if subject is None:
            self._note_read(call)
        elif not (400 <= call.status < 500 or call.is_withdrawn):
            self._note_write(call, subject)

    def rivals_in_flight(self, call: Call) -> list[Call]:
        """Writes to the same object, to a part of it or to its container, whose outcome is not in."""
        mine = subject_of(call)
        return [
            other
            for other, theirs in self._in_flight.items()
            if other is not call and (_disturbs(theirs, mine) or _disturbs(mine, theirs))
        ]

    def has_ours_in_flight(self) -> bool:
        return any(call.is_ours for call in self._in_flight)

    def is_superseded(self, write: Call) -> bool:
        """Whether sending this write now could undo what the run has done since."""
        key, verb, _, kind = subject_of(write)
        if self._deleted_after(key, write.turn) or self._has_forgotten_since(write.turn):
            return True
        if verb == "post":
            return False
        last = self._writes.get(key)
        if kind and kind.verify:
            return last is not None and last.turn > write.turn
        # The body was built from the last read, which may be older than the request.
        read = self._read.get(key, 0 if self._read.last_forgotten else write.turn)
        built = min(read, write.turn) if verb == "write" else write.turn
        return (last is not None and last.settled > write.turn) or self._child_written.get(key, 0) > built

    def is_in_doubt(self, write: Call) -> bool:
        """Whether an earlier try of this write got no clear answer, and may be running still."""
        last = self._writes.get(subject_of(write).key)
        return last is not None and last.is_in_doubt

    def last_write(self, call: Call) -> Write | None:
        """The accepted write of this call's very object, unless a deletion has begun since."""
        key, verb, is_exact, _ = subject_of(call)
        write = self._writes.get(key) if is_exact and verb in ("read", "write") else None
        if write is None or not write.is_readable or self._deleted_after(key, write.turn):
            return None
        # A delete can take other objects with it. For one that has been seen, that is the likelier cause.
        if write.realm != realm_of(call) or (
            write.was_seen and self._last_delete.get(call.service, 0) > write.turn
        ):
            return None
        deleting = (other for other in self._in_flight.values() if other.verb == "delete")
        return None if any(contains(other.key, key) for other in deleting) else write

    def _has_forgotten_since(self, turn: int) -> bool:
        write = self._writes.last_forgotten
        return max(write.settled if write else 0, self._child_written.last_forgotten or 0) > turn

    def _deleted_after(self, key: Key, turn: int) -> bool:
        deletes = [self._deletes.get(key[:length]) for length in range(1, len(key) + 1)]
        deletes.append(self._deletes.last_forgotten)  # it may have been of this object
        return any(delete is not None and delete.settled > turn for delete in deletes)

    def _note_read(self, call: Call) -> None:
        if call.succeeded and not call.is_ours and (subject := subject_of(call)).verb == "read":
            self._read[subject.key] = call.turn
            if (write := self._writes.get(subject.key)) and write.settled < call.turn:
                write.was_seen = True

    def _note_write(self, call: Call, subject: Subject) -> None:
        key, verb = subject.key, subject.verb
        # 202 promises nothing yet.
        is_there = call.succeeded and call.status != 202 and subject.is_exact
        write = Write(call.turn, self.next_turn(), self._now(), is_there, not call.succeeded, realm_of(call))
        removed = also_deleted_by(call) if subject.kind is None else []
        self._deletes.update(dict.fromkeys(removed, write))
        if verb == "delete" or removed:
            self._last_delete[call.service] = write.settled
        if verb == "delete":
            self._deletes[key] = write
        elif verb == "write":
            # Of two writes that crossed, the one that was asked for later is the one to protect.
            write.turn = max(write.turn, self._writes[key].turn if key in self._writes else 0)
            self._writes[key] = write
        else:
            self._writes[key] = Write(write.turn, write.settled, write.time, False, write.is_in_doubt)
            self._writes.update(dict.fromkeys(created_by(call, key) if is_there else (), write))
        for length in range(2, len(key)):
            self._child_written[key[:length]] = write.settled


def _disturbs(write: Subject, other: Subject) -> bool:
    if write.verb == "delete" and contains(write.key, other.key):
        return True
    return other.verb != "post" and contains(other.key, write.key)
