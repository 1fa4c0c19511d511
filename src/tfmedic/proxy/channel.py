"""Byte streams that end as their peer ended them. Nothing is read ahead, so a slow side slows the other."""

import asyncio
import socket
import ssl
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_READ_BYTES = 1 << 16
_SERVER_NAME = "asked_for"
_NO_LINGER = struct.pack("ii", 1, 0)


class Channel(ABC):
    def __init__(self) -> None:
        self.error: OSError | None = None  # why the data ended, unless the peer closed in order
        self._next: asyncio.Future[bytes] | None = None
        self._is_at_end = False

    def readable(self) -> asyncio.Future[bytes]:
        """Done once `read` would not wait. It takes nothing, so it can be raced against other events."""
        if self._next is None:
            self._next = asyncio.ensure_future(self._receive_or_end())
        return self._next

    async def read(self) -> bytes:
        """Empty at the end."""
        if self._next is None:
            await asyncio.sleep(0)  # a peer that is always ready must not starve the others
            return await self._receive_or_end()
        data = await asyncio.shield(self._next)
        self._next = None
        return data

    def unread(self, data: bytes) -> None:
        """Gives back the end of the last read."""
        if data:
            self._next = asyncio.get_running_loop().create_future()
            self._next.set_result(data)

    async def ends_before(self, work: asyncio.Future[Any]) -> bool:
        """Waits for the work, or for the peer to speak or leave. True if it has left first."""
        data = self.readable()
        await asyncio.wait([work, data], return_when=asyncio.FIRST_COMPLETED)
        return not work.done() and not data.result()

    @abstractmethod
    async def write(self, data: bytes) -> None: ...

    @abstractmethod
    async def finish(self) -> None:
        """Tells the peer that no more will be written."""

    def close(self, reset: bool = False) -> None:
        """Clients retry after a reset and after an orderly end by different rules."""
        if self._next:
            self._next.cancel()
            self._next = None

    @abstractmethod
    async def _receive(self) -> bytes: ...

    async def _receive_or_end(self) -> bytes:
        try:
            data = b"" if self._is_at_end else await self._receive()
        except OSError as error:
            data, self.error = b"", error
        self._is_at_end = not data
        return data


class SocketChannel(Channel):
    def __init__(self, connected: socket.socket) -> None:
        super().__init__()
        self.socket = connected
        self._loop = asyncio.get_running_loop()
        connected.setblocking(False)
        with suppress(OSError):  # it may have been reset already
            connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    async def write(self, data: bytes) -> None:
        await self._loop.sock_sendall(self.socket, data)

    async def finish(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)

    def close(self, reset: bool = False) -> None:
        super().close()
        if (descriptor := self.socket.fileno()) < 0:
            return
        # At once, since the next connection may get the same descriptor.
        self._loop.remove_reader(descriptor)
        self._loop.remove_writer(descriptor)
        if reset:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
        self.socket.close()

    async def _receive(self) -> bytes:
        return await self._loop.sock_recv(self.socket, _READ_BYTES)


class TlsChannel(Channel):
    """TLS over another channel. Without a host name, it is the server's side."""

    def __init__(self, inner: Channel, context: ssl.SSLContext, host: str | None = None) -> None:
        super().__init__()
        self._inner = inner
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._writing = asyncio.Lock()
        self.tls = context.wrap_bio(self._incoming, self._outgoing, host is None, host)

    @property
    def server_name(self) -> str:
        """What the ClientHello asks for, if the context has `note_server_name` as its callback."""
        return str(vars(self.tls).get(_SERVER_NAME) or "").lower()

    async def read_hello(self) -> bool:
        """Takes in a ClientHello and answers nothing yet. The inner channel keeps what was read."""
        received = b""
        with suppress(ssl.SSLError):
            while not self._outgoing.pending and (data := await self._inner.read()):
                received += data
                self._incoming.write(data)
                with suppress(ssl.SSLWantReadError):
                    self.tls.do_handshake()
            self._inner.unread(received)
            return self._outgoing.pending > 0
        self._inner.unread(received)
        return False

    async def accept(self) -> None:
        """After `read_hello`."""
        await self._inner.read()
        await self.shake_hands()

    async def shake_hands(self) -> None:
        await self._drive(self.tls.do_handshake)

    async def write(self, data: bytes) -> None:
        self.tls.write(data)
        await self._flush()

    async def finish(self) -> None:
        with suppress(OSError):
            with suppress(ssl.SSLError):  # it would wait for the peer's own notice
                self.tls.unwrap()
            await self._flush()
        await self._inner.finish()

    def close(self, reset: bool = False) -> None:
        super().close()
        self._inner.close(reset)

    async def _receive(self) -> bytes:
        try:
            data = await self._drive(lambda: self.tls.read(_READ_BYTES))
        except (ssl.SSLEOFError, ssl.SSLZeroReturnError):  # many peers close with no notice
            self.error = self._inner.error
            return b""
        # A read gives one record, and a response's head and body often come in two.
        with suppress(ssl.SSLError):
            while data and self._incoming.pending and (more := self.tls.read(_READ_BYTES)):
                data += more
        return data

    async def _drive[T](self, operation: Callable[[], T]) -> T:
        while True:
            try:
                result = operation()
            except ssl.SSLWantReadError:
                await self._flush()
                if data := await self._inner.read():
                    self._incoming.write(data)
                else:
                    self._incoming.write_eof()
            else:
                await self._flush()
                return result

    async def _flush(self) -> None:
        if self._outgoing.pending:
            async with self._writing:
                await self._inner.write(self._outgoing.read())


def note_server_name(tls: object, name: str | None, _: object) -> None:
    setattr(tls, _SERVER_NAME, name)


async def first_readable(*channels: Channel, timeout: float | None = None) -> Channel | None:
    """Where several are, the first that is named."""
    futures = [channel.readable() for channel in channels]
    await asyncio.wait(futures, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    return next((channel for channel, future in zip(channels, futures, strict=True) if future.done()), None)


async def splice(one: Channel, other: Channel) -> None:
    """Carries bytes both ways, unread, until both sides have ended."""
    try:
        async with asyncio.TaskGroup() as directions:
            directions.create_task(_copy(one, other))
            directions.create_task(_copy(other, one))
    except* ConnectionResetError:
        one.close(reset=True)
        other.close(reset=True)


async def _copy(source: Channel, target: Channel) -> None:
    while data := await source.read():
        try:
            await target.write(data)
        except OSError:
            # What the target said before it left is still to be passed on, by the other direction.
            return
    if source.error:
        raise ConnectionResetError
    await target.finish()
