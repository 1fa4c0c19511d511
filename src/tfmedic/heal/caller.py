"""Who sent a request, as far as its credentials say. Nothing here verifies them."""

import base64
import hashlib
import math
import re
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

import msgspec

from tfmedic.heal.messages import Request

_SIGV4_SECONDS = 300
# Services that only speak the protocol, such as MinIO, let users choose the id.
_ACCESS_KEY = re.compile(r"Credential=([^/\s,]+)/")


class Caller(NamedTuple):
    identity: str  # one name for all the identity's requests
    names: frozenset[str]  # in lower case: each id and secret under which it may be known as new
    expires: float = math.inf  # when the request's signature or assertion stops being valid


def caller_of(request: Request) -> Caller:
    authorization = request.headers.get("Authorization", "")
    if is_client_login(request):
        return _of_login(request, authorization)
    if access_key := _ACCESS_KEY.search(authorization):
        return Caller(access_key[1], _names(access_key[1]), _signed_at(request) + _SIGV4_SECONDS)
    claims = claims_of(bearer_token(request))
    ids = [claims.get(claim) for claim in ("appid", "azp", "oid")]
    groups = claims.get("groups")
    identity = next((str(name).lower() for name in ids if name), "")
    return Caller(
        identity or hashlib.sha256(authorization.encode(errors="replace")).hexdigest(),
        _names(*ids, *(groups if isinstance(groups, list) else ())),
    )


def is_client_login(request: Request) -> bool:
    """Other grants use up their code or refresh token, and so cannot be repeated."""
    return request.method == "POST" and request.form.get("grant_type") == "client_credentials"


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


@lru_cache(maxsize=64)
def claims_of(token: str) -> dict[str, Any]:
    """Empty for a token that is not a JWT."""
    try:
        return msgspec.json.decode(_unbase64(token.split(".")[1]), type=dict[str, Any])
    except (ValueError, IndexError):
        return {}


def _of_login(request: Request, authorization: str) -> Caller:
    form = request.form
    client, secret = form.get("client_id", ""), form.get("client_secret", "")
    if authorization.startswith("Basic "):
        pair = _unbase64(authorization.removeprefix("Basic ")).decode(errors="replace")
        client, _, secret = map(unquote_plus, pair.partition(":"))
    assertion = claims_of(form.get("client_assertion", ""))
    expires = assertion.get("exp")
    return Caller(
        client.lower(),
        _names(client, secret, assertion.get("sub")),
        expires if isinstance(expires, int | float) else math.inf,
    )


def _signed_at(request: Request) -> float:
    try:
        return datetime.fromisoformat(request.headers.get("X-Amz-Date", "")).timestamp()
    except ValueError:
        return request.received


def _unbase64(text: str) -> bytes:
    return base64.urlsafe_b64decode(f"{text}==")


def _names(*names: object) -> frozenset[str]:
    return frozenset(name.lower() for name in names if isinstance(name, str) and name)
