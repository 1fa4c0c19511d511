"""Turns the writes that a server saw into lines that can be compared."""

import json
from contextlib import suppress
from urllib.parse import unquote

from lab.fakes.messages import Exchange, Request

READ_METHODS = {"GET", "HEAD", "OPTIONS", "LIST"}


def changes_something(request: Request) -> bool:
    return request.method not in READ_METHODS


def describe(host: str, exchange: Exchange) -> str:
    request = exchange.request
    # AWS's JSON protocols name the operation only here.
    operation = request.headers.get("X-Amz-Target", "")
    words = [host, request.method, unquote(request.target), operation, _body(request)]
    return f"{' '.join(filter(None, words))} -> {exchange.response.status}"


def _body(request: Request) -> str:
    """Decoded, so that generated values are recognised, and sorted, since Go shuffles its maps."""
    with suppress(ValueError):
        return json.dumps(request.json, sort_keys=True)
    if request.headers.get_content_type() == "application/x-www-form-urlencoded" and request.form:
        return json.dumps(request.form, sort_keys=True)
    return request.body.decode(errors="backslashreplace").replace("\n", r"\n")
