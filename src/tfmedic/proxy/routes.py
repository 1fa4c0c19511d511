"""How the user's environment reaches a host: directly, or through their own proxy. The rules are Go's."""

import base64
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ipaddress import ip_network
from typing import Literal, NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit

from tfmedic.hosts import HostPattern, address_of

# Plain HTTP that must come from the machine itself.
_METADATA_HOSTS = (
    "169.254.169.254",
    "169.254.170.2",
    "169.254.170.23",
    "fd00:ec2::254",
    "metadata.google.internal",
)
_PORT = re.compile(r"(?:\[(.+)\]|([^:]+))(?::(\d+))?")


class UnusableProxy(Exception):
    """The message names the variable, never its value, which may hold a password."""


class Upstream(NamedTuple):
    scheme: Literal["http", "https"]
    address: tuple[str, int]
    authorization: str


class Routes:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self.for_https = _upstream(environment, "HTTPS_PROXY")
        self.for_http = _upstream(environment, "HTTP_PROXY")
        entries = _either_case(environment, "NO_PROXY").split(",")
        self._exempt = [entry.strip() for entry in entries if entry.strip()]

    def of_client(self, environment: Mapping[str, str], our_url: str) -> "Routes":
        """A script may name a proxy in one spelling, while its client prefers ours in the other."""
        theirs = {
            name: value
            for name in ("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy")
            if (value := environment.get(name)) not in (None, "", our_url, self._environment.get(name))
        }
        if not theirs or our_url not in environment.values():
            return self
        changed = {name.upper(): value for name, value in theirs.items()}
        with suppress(UnusableProxy):
            return Routes({**self._environment, **changed})
        return self

    def upstream(self, scheme: str, host: str, port: int) -> Upstream | None:
        if any(_exempts(entry, host.lower(), port) for entry in self._exempt):
            return None
        return self.for_http if scheme == "http" else self.for_https

    def for_child(self, url: str, intercepted: Sequence[HostPattern], takes_http: bool) -> dict[str, str]:
        """An exempt API host still comes to tfmedic, which then goes to it directly."""
        exempt = [entry for entry in self._exempt if not any(_overlaps(entry, p) for p in intercepted)]
        variables = {"HTTPS_PROXY": url}
        if takes_http or (self.for_http and exempt != self._exempt):
            variables["HTTP_PROXY"] = url
            exempt += [h for h in _METADATA_HOSTS if h not in exempt and not self.upstream("http", h, 80)]
        if exempt != self._exempt:
            variables["NO_PROXY"] = ",".join(exempt)
        return variables | {name.lower(): value for name, value in variables.items()}


def _either_case(environment: Mapping[str, str], name: str) -> str:
    return environment.get(name) or environment.get(name.lower(), "")


def _upstream(environment: Mapping[str, str], name: str) -> Upstream | None:
    value = _either_case(environment, name).strip()
    if not value:
        return None
    try:
        url = urlsplit(value if "://" in value else f"http://{value}")
        port = url.port
    except ValueError:
        raise UnusableProxy(f"{name} is not a valid URL") from None
    if url.scheme not in ("http", "https") or not url.hostname:
        raise UnusableProxy(f"{name} names no HTTP or HTTPS proxy")
    authorization = ""
    if url.username is not None:
        pair = unquote_to_bytes(f"{url.username}:{url.password or ''}")
        authorization = f"Basic {base64.b64encode(pair).decode()}"
    if url.scheme == "https":
        return Upstream("https", (url.hostname, port or 443), authorization)
    return Upstream("http", (url.hostname, port or 80), authorization)


def _split(entry: str) -> tuple[str, int]:
    found = _PORT.fullmatch(entry.lower())
    return (found[1] or found[2], int(found[3] or 0)) if found else (entry.lower(), 0)


def _exempts(entry: str, host: str, port: int) -> bool:
    name, only_port = _split(entry)
    if only_port not in (0, port):
        return False
    if name != "*" and (address := address_of(host)):
        try:
            return address in ip_network(name, strict=False)
        except ValueError:
            return False
    # .example.com and *.example.com leave out example.com itself.
    return name in ("*", host) or host.endswith(f".{name.lstrip('*.')}")


def _overlaps(entry: str, pattern: HostPattern) -> bool:
    name, port = _split(entry)
    port = port or pattern.port
    covers_all = _exempts(entry, f"any.{pattern.domain}" if pattern.labels else pattern.domain, port)
    is_within = pattern.matches(name.lstrip("*."), port) or pattern.matches(f"any.{name.lstrip('*.')}", port)
    return covers_all or is_within
