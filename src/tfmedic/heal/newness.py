"""Evidence that an identity or a grant is new. Without it, a denial is taken to be real."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote_plus

from tfmedic.catalog import remedies, requests, vault
from tfmedic.heal.call import Call, Clock
from tfmedic.heal.caller import Caller
from tfmedic.heal.recent import Recent

# Azure says that a role takes up to ten minutes. Older evidence explains nothing.
_NEW_FOR_SECONDS = 900
_JUST_WORKED_SECONDS = 600
_ISSUED_BY_VAULT = re.compile(r'"(?:client_id|client_secret|access_key)": ?"([^"]+)"')

# The Vault paths that the debug log shows being read, each with its time.
type VaultReads = Callable[[], dict[str, float]]


class Evidence(NamedTuple):
    text: str
    identity: str  # whom the wait is for


class _Event(NamedTuple):
    time: float
    text: str
    scope: str = ""


class Newness:
    def __init__(self, now: Clock, vault_reads: VaultReads, is_declared: bool) -> None:
        self._now = now
        self._vault_reads = vault_reads
        self._is_declared = is_declared
        self._identities = Recent[str, _Event]()
        self._grants = Recent[str, list[_Event]]()
        self._worked = Recent[int, float]()
        self._intercepted_paths: set[str] = set()

    def observe(self, call: Call, caller: Caller) -> None:
        if call.was_authorised:
            self._worked[_fingerprint(call, caller)] = self._now()
        if call.service == "vault" and vault.is_dynamic(call.path):
            self._intercepted_paths.add(call.path)
            self._add_identities(_ISSUED_BY_VAULT.findall(call.answer), "Vault issued the credential")
        elif call.succeeded and call.is_write:
            self._note_access_change(call)

    def of_caller(self, call: Call, caller: Caller) -> Evidence | None:
        events = [self._identities[name] for name in caller.names if name in self._identities]
        if call.refusal == "caller-denied":
            grants = (grant for name in caller.names for grant in self._grants.get(name, ()))
            events += [grant for grant in grants if _covers(grant.scope, call)]
        text = self._recent(events) or self._in_general(call, caller) or self._from_log(call)
        return Evidence(text, caller.identity) if text else None

    def of_principal(self, call: Call, caller: Caller) -> Evidence | None:
        request = f"{call.path} {call.outline.query} {call.outline.request.body}"
        if not call.outline.request.body.startswith("{"):
            request = unquote_plus(request)
        request = request.replace("\\/", "/").lower()
        for name, event in self._identities.items():
            if requests.mentions(request, name) and (text := self._recent([event])):
                return Evidence(text, name)
        text = self._in_general(call, caller)
        return Evidence(text, caller.identity) if text else None

    def _in_general(self, call: Call, caller: Caller) -> str:
        worked = self._worked.get(_fingerprint(call, caller))
        if worked is not None and self._now() - worked <= _JUST_WORKED_SECONDS:
            return "the same call has just worked"
        return "--fresh-credentials is set" if self._is_declared else ""

    def _from_log(self, call: Call) -> str:
        """The log does not show what Vault answered, so this holds for any caller on the platform."""
        platform: vault.Platform = "aws" if call.service == "aws" else "azure"
        return self._recent(
            [
                _Event(time, "Vault issued credentials")
                for path, time in self._vault_reads().items()
                if path not in self._intercepted_paths and vault.makes_credentials(path, platform)
            ]
        )

    def _recent(self, events: list[_Event]) -> str:
        event = max(events, default=None)
        if event is None or self._now() - event.time > _NEW_FOR_SECONDS:
            return ""
        return f"{event.text} {max(self._now() - event.time, 0):.0f} s ago"

    def _note_access_change(self, call: Call) -> None:
        found = remedies.access_change(call.service, call.operation)
        if found is None:
            return
        change, scope = found
        if change.effect == "revoke":
            # A run can take away its own access, and a delete does not say whose it was.
            self._worked.clear()
            self._forget_grant(call.path.lower())
            return
        names = re.findall(change.names, f"{call.outline.request.body} {call.answer}")
        if change.effect == "identity":
            self._add_identities(names, "this run wrote the identity")
            return
        for name in set(map(str.lower, names)):
            grant = _Event(self._now(), "this run granted it access", scope.lower())
            earlier = self._grants.get(name, ())
            self._grants[name] = [*(e for e in earlier if grant.time - e.time <= _NEW_FOR_SECONDS), grant]

    def _forget_grant(self, path: str) -> None:
        for grants in self._grants.values():
            grants[:] = [grant for grant in grants if not _is_grant_at(path, grant.scope)]

    def _add_identities(self, names: list[str], text: str) -> None:
        self._identities.update(dict.fromkeys(map(str.lower, names), _Event(self._now(), text)))


def _is_grant_at(path: str, scope: str) -> bool:
    return path.startswith((f"{scope}/providers/microsoft.authorization/", f"{scope}/accesspolicies/"))


def _covers(scope: str, denied: Call) -> bool:
    """A data plane's path, or a management group, does not show what lies within what."""
    path, scope = f"/{denied.path.lower().strip('/')}/", f"/{scope.strip('/')}"
    if not (scope.startswith("/subscriptions/") and path.startswith("/subscriptions/")):
        return True
    is_linked = "LinkedAuthorizationFailed" in denied.fault.codes and scope in denied.fault.text.lower()
    return path.startswith(f"{scope}/") or is_linked


def _fingerprint(call: Call, caller: Caller) -> int:
    request = call.request
    # A login is the same call with another nonce or audience, but not with another secret.
    is_login = requests.is_token_request(call.outline)
    detail = caller.names if is_login else request.content if request.method == "POST" else None
    return hash((caller.identity, request.method, request.host, call.path.lower(), detail))
