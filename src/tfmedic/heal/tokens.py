"""Remembers the login behind each Entra token, so that a token issued too early can be replaced."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

import msgspec

from tfmedic.heal.call import Call, Clock
from tfmedic.heal.caller import Caller, bearer_token, caller_of, claims_of, is_client_login
from tfmedic.heal.hold import Hold
from tfmedic.heal.messages import Request
from tfmedic.heal.recent import Recent

_WHO_AND_WHERE = ("tid", "oid", "appid", "aud")
_EXPIRY_MARGIN_SECONDS = 2
_MOST_TOKENS = 1000


@dataclass
class _Login:
    request: Request
    caller: Caller
    issued: list[str]  # the client's own token, then those got for it
    proven: int = 0  # the newest that has been let through
    renewed: float = 0.0  # when the last was got
    renewing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Tokens:
    def __init__(self, now: Clock) -> None:
        self._now = now
        self._logins = Recent[str, _Login](_MOST_TOKENS)  # by each of their tokens
        self._told_to_stop: set[str] = set()

    def observe(self, call: Call) -> None:
        if call.service == "entra" and is_client_login(call.request):
            caller = caller_of(call.request)
            if call.refusal == "token-loop":
                self._told_to_stop.add(caller.identity)
            elif (token := _access_token(call)) and token not in self._logins:
                self._logins[token] = _Login(call.request, caller, [token])
        elif call.was_authorised and (login := self._logins.get(token := bearer_token(call.request))):
            self._logins.move_to_end(token)  # a token that is in use is not forgotten
            login.proven = max(login.proven, login.issued.index(token))

    def caller_of(self, request: Request) -> Caller:
        """A token need not name the application that it was issued to; its login does."""
        caller = caller_of(request)
        if login := self._logins.get(bearer_token(request)):
            client = login.caller.identity
            return caller._replace(identity=client, names=caller.names | {client})
        return caller

    def may_log_in(self, caller: Caller) -> bool:
        is_valid = self._now() < caller.expires - _EXPIRY_MARGIN_SECONDS
        return is_valid and caller.identity not in self._told_to_stop

    def upgrade(self, request: Request) -> None:
        """Give a client's request the token that has been seen to work in place of its own."""
        if (login := self._logins.get(bearer_token(request))) and login.proven:
            request.headers["Authorization"] = f"Bearer {login.issued[login.proven]}"

    async def renewed(self, request: Request, hold: Hold) -> Request:
        """A copy of the request with a token that it has not tried, if one can be had."""
        tried = bearer_token(request)
        login = self._logins.get(tried)
        if login is None:
            return request
        # Requests that are held side by side share one login: Entra takes many for a loop.
        async with login.renewing:
            has_newer = login.issued[-1] != tried and login.renewed > hold.last.started
            if not has_newer and self.may_log_in(login.caller):
                call = await hold.send(login.request, "get a new token for the same identity", "entra")
                if call.refusal == "token-loop":
                    self._told_to_stop.add(login.caller.identity)
                token = _access_token(call)
                if token and token not in login.issued and _is_alike(token, tried):
                    login.issued.append(token)
                    login.renewed = self._now()
                    self._logins[token] = login
        renewed = request.copy()
        renewed.headers["Authorization"] = f"Bearer {login.issued[-1]}"
        return renewed


def _access_token(call: Call) -> str:
    try:
        token = msgspec.json.decode(call.answer, type=dict[str, Any]).get("access_token")
    except ValueError:
        return ""
    return token if call.succeeded and isinstance(token, str) else ""


def _is_alike(one: str, other: str) -> bool:
    return all(claims_of(one).get(claim) == claims_of(other).get(claim) for claim in _WHO_AND_WHERE)
