"""Turns messages into text that a recording can hold, within a bound on memory."""

from tfmedic.heal.messages import MOST_BODY_BYTES, Message
from tfmedic.model.http import Header, Payload

_MOST_TOTAL_BYTES = 128 << 20
_LEFT_OUT = "X-Tfmedic-Body-Left-Out"
_HOP_HEADERS = ("proxy-authorization", "proxy-connection", "transfer-encoding")
_ENCODING_HEADERS = ("content-encoding", "content-length")


class _LeftOut(Exception):
    pass


class Payloads:
    def __init__(self) -> None:
        self.left_out = 0
        self._room = _MOST_TOTAL_BYTES

    def of(self, message: Message) -> Payload:
        dropped = _HOP_HEADERS + (_ENCODING_HEADERS if "Content-Encoding" in message.headers else ())
        fields = message.headers.items()
        headers = tuple(Header(name, value) for name, value in fields if name.lower() not in dropped)
        try:
            return Payload(headers, self._text(message))
        except _LeftOut as reason:
            self.left_out += 1
            return Payload((*headers, Header(_LEFT_OUT, str(reason))))

    def _text(self, message: Message) -> str:
        data = message.unpacked()
        if data is None:
            raise _LeftOut("not text")
        if message.is_too_large or len(data) > MOST_BODY_BYTES:
            raise _LeftOut("too large")
        if len(data) > self._room:
            raise _LeftOut("the recording is full")
        try:
            text = data.decode()
        except UnicodeDecodeError:
            raise _LeftOut("not text") from None  # and so its secrets could not be masked
        self._room -= len(data)
        return text
