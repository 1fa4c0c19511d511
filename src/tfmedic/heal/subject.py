"""Which object a call is about, and what it does to it."""

import re
from typing import Any, Literal, NamedTuple

import msgspec

from tfmedic.catalog import remedies, requests
from tfmedic.heal.call import Call
from tfmedic.heal.caller import caller_of
from tfmedic.model.http import split_url

# The host, then names from the outermost in. A prefix of a key is the key of a container.
type Key = tuple[str, ...]

# post: makes an object whose name is not known yet, or starts an action. other: a read of something else.
type Verb = Literal["read", "write", "delete", "post", "other"]

# Any other parameter may select something else: a version, a listing, a part.
_SAME_OBJECT = frozenset({"api-version", "alt", "prettyprint", "fields", "updatemask", "$select", "$expand"})
# One KV version 2 secret has all these paths.
_KV_SECTION = re.compile(r"^(/v1/.+?)/(?:data|(delete|destroy)|(metadata))/")
_REMOVING_ACTION = re.compile(r"(/.+)[:/](?:delete|destroy|purge|revoke|terminate|remove)", re.IGNORECASE)
_VAULT_MOUNT = re.compile(r"DELETE /v1/sys/(?:mounts/(.+)|(auth/.+))|\w+ /v1/sys/remount")
_ID_FIELDS = ("id", "name", "email", "uniqueId")


class Subject(NamedTuple):
    key: Key
    verb: Verb
    is_exact: bool = True  # the key alone says what is read or written
    kind: remedies.ObjectKind | None = None


def subject_of(call: Call) -> Subject:
    if listed := remedies.object_kind(call.service, call.operation):
        kind, listed_verb = listed
        given = requests.parameters(call.outline)
        names = [given[name] for name in kind.keys if name in given]
        return Subject((_host(call), kind.name, *names), listed_verb, len(names) == len(kind.keys), kind)
    if call.outline.operation:
        return Subject((_host(call), call.operation), "post" if call.is_write else "other")
    method, path = call.request.method, call.path
    is_exact = all(name.lower() in _SAME_OBJECT for name in call.request.query)
    if call.service == "vault" and (section := _KV_SECTION.match(path)):
        path = f"{section[1]}/data/{path[section.end() :]}"
        method, is_exact = "DELETE" if section[2] else method, is_exact and not section[3]
    verb: Verb
    if not call.is_write:
        verb = "read" if method == "GET" else "other"
    elif method == "DELETE":
        verb = "delete"
    else:
        verb = "post" if method == "POST" and call.service != "vault" else "write"
    return Subject(_key(call, path), verb, is_exact)


def created_by(call: Call, collection: Key) -> list[Key]:
    """The keys under which the object that a POST made can be read."""
    location = call.response.headers.get("Location", "") if call.response else ""
    names = [split_url(location)[1]] if location else []
    try:
        made = msgspec.json.decode(call.answer, type=dict[str, Any])
    except (ValueError, RecursionError):
        made = {}
    if len(made) == 1 and isinstance(inner := next(iter(made.values())), dict):
        made = inner  # OpenStack wraps it: {"server": {...}}
    names += [str(made[name]) for name in _ID_FIELDS if name in made]
    return [(*collection, _key(call, name)[-1]) for name in names if name.strip("/")]


def also_deleted_by(call: Call) -> list[Key]:
    """What a write removes although its path and method do not say so."""
    if action := _REMOVING_ACTION.fullmatch(call.path):
        return [_key(call, action[1])]
    if call.service == "vault" and (mount := _VAULT_MOUNT.fullmatch(call.operation)):
        moved = requests.parameters(call.outline).get("from", "")
        return [_key(call, f"/v1/{mount[1] or mount[2] or moved}")]
    return []


def realm_of(call: Call) -> str:
    """Where one host serves many accounts or namespaces, the same name in two of them is two objects."""
    if call.service == "aws":
        return caller_of(call.request).identity
    return call.request.headers.get("X-Vault-Namespace", "").strip("/")


def contains(outer: Key, inner: Key) -> bool:
    return inner[: len(outer)] == outer


def _host(call: Call) -> str:
    return f"{call.request.host}:{call.request.port}".lower()


def _key(call: Call, path: str) -> Key:
    ignores_case = call.service in ("arm", "entra")
    return (_host(call), *filter(None, (path.lower() if ignores_case else path).split("/")))
