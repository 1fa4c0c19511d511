"""What the servers have answered so far: only a call that passed can flap, and a written object be stale."""

import re
from collections import deque

from msgspec import structs

from tfmedic.catalog import requests
from tfmedic.heal.call import Call
from tfmedic.heal.recent import Recent
from tfmedic.model.http import Exchange, Header, Payload

_KEPT_WRITES = 1000
_KEPT_BODY_CHARS = 16_000
_NAMING_PARAMETER = re.compile(r"(?:id|identifier|name|arn|url)s?(?:\.member)?(?:\.\d+)?$", re.IGNORECASE)


class History:
    def __init__(self) -> None:
        self._passed = Recent[int, None]()
        self._writes: deque[Exchange] = deque(maxlen=_KEPT_WRITES)

    def observe(self, call: Call) -> None:
        if call.was_authorised:
            self._passed[_fingerprint(call)] = None
        if call.response and call.succeeded and call.is_write:
            location = Header("Location", call.response.headers.get("Location", ""))
            request = Payload((), call.outline.request.body[:_KEPT_BODY_CHARS])
            response = Payload((location,), call.answer[:_KEPT_BODY_CHARS])
            self._writes.append(structs.replace(call.outline, request=request, response=response))

    def has_passed(self, call: Call) -> bool:
        return _fingerprint(call) in self._passed

    def was_written(self, read: Call) -> bool:
        # AWS may read under another noun than it wrote: CreateQueue, and then GetQueueAttributes.
        names = object_names(read) if read.outline.operation else []
        for write in reversed(self._writes):
            if write.host == read.outline.host and (
                requests.is_about(write, read.outline) or any(_names(write, name) for name in names)
            ):
                return not requests.is_delete(write)
        return False


def object_names(call: Call) -> list[str]:
    """What the request's parameters call its object, in the APIs whose paths do not."""
    given = requests.parameters(call.outline) if call.service in ("aws", "databricks") else {}
    return [value for key, value in given.items() if _NAMING_PARAMETER.search(key)]


def _names(write: Exchange, name: str) -> bool:
    return name in requests.parameters(write).values() or requests.mentions(write.response.body, name)


def _fingerprint(call: Call) -> int:
    request = call.request
    return hash((request.method, request.url.lower(), request.method == "POST" and request.content))
