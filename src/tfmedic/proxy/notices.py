"""What the proxy says on stderr about connections: each line once, and not too many."""

from collections.abc import Iterator
from contextlib import contextmanager

from tfmedic.heal.journal import Say

_MOST_LINES = 20


class Notices:
    def __init__(self, say: Say) -> None:
        self._say = say
        self._said: set[str] = set()

    def say_once(self, line: str) -> None:
        if line not in self._said and len(self._said) < _MOST_LINES:
            self._said.add(line)
            self._say(line)

    def internal_error(self, error: BaseException | None) -> None:
        """The exception's text may quote a request, so only its type and place are shown."""
        traceback = error.__traceback__ if error else None
        while traceback and traceback.tb_next:
            traceback = traceback.tb_next
        if traceback:
            place = f"{traceback.tb_frame.f_globals.get('__name__')}:{traceback.tb_lineno}"
            self.say_once(f"internal error ({type(error).__name__} at {place})")

    @contextmanager
    def surviving_errors(self) -> Iterator[None]:
        """Around work that the traffic can go on without."""
        try:
            yield
        except Exception as error:
            self.internal_error(error)
