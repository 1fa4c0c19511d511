"""A fake of one Key Vault's data plane: secrets and keys, behind the vault's access policies."""

import base64
from typing import Any

from lab.fakes.arm import KEY_VAULT_SUFFIX, Arm
from lab.fakes.arm_store import VAULT, Resource
from lab.fakes.entra import App, Entra
from lab.fakes.fake import Fake
from lab.fakes.identifiers import digest
from lab.fakes.messages import Request, Response

type Item = dict[str, Any]

AUDIENCE = f"https://{KEY_VAULT_SUFFIX}"
ATTRIBUTES = {"enabled": True, "created": 1767225600, "updated": 1767225600}


class KeyVault(Fake):
    def __init__(self, name: str, entra: Entra, arm: Arm) -> None:
        super().__init__()
        # The newest version of each, by collection and name, as in `("secrets", "password")`.
        self.items: dict[tuple[str, str], Item] = {}
        self._deleted: dict[tuple[str, str], Item] = {}
        self._rotation_policies: dict[str, Item] = {}
        self._name = name
        self._entra = entra
        self._arm = arm

    def answer(self, request: Request) -> Response:
        token = self._entra.tokens.get(request.bearer_token)
        if not token or token.audience != AUDIENCE:
            # Clients learn from this challenge which token to get, so each call may begin with one.
            challenge = (
                f'Bearer authorization="{self._entra.url}/{self._entra.tenant}", resource="{AUDIENCE}"'
            )
            error = {"code": "Unauthorized", "message": "AKV10000: Request is missing a Bearer or PoP token."}
            return Response.of(401, {"error": error}, {"WWW-Authenticate": challenge})
        vault = next((each for each in self._arm.store.find(VAULT) if each["name"] == self._name), None)
        if not vault:
            return _error(404, "VaultNotFound", f"The vault '{self._name}' was not found.")
        segments = request.path.strip("/").split("/")
        if not (needed := _permission(request.method, segments)):
            return _error(400, "NotInTheLab", f"The fake does not model {request.method} {request.path}.")
        collection, permission = needed
        if not _grants(vault, token.app, collection, permission):
            return self._denial(vault, token.app, collection, permission)
        return self._perform(request, collection, permission, segments)

    def _perform(self, request: Request, collection: str, permission: str, segments: list[str]) -> Response:
        name = segments[1]
        if permission == "managecontacts":
            return _error(404, "ContactsNotFound", "Contacts not found")
        if permission in ("set", "create"):
            return Response.of(200, self._add_version(collection, name, request.json))
        shelf = self._deleted if segments[0].startswith("deleted") else self.items
        if not (item := shelf.get((collection, name))):
            kind = collection.removesuffix("s")
            message = f"A {kind} with (name/id) {name} was not found in this key vault."
            return _error(404, f"{kind.title()}NotFound", message)
        match permission:
            case "update":
                item["tags"] = request.json.get("tags", {})
                item["key"]["key_ops"] = request.json["key_ops"]
            case "delete":
                self._deleted[collection, name] = shelf.pop((collection, name))
            case "purge":
                del shelf[collection, name]
                return Response(204)
            case "setrotationpolicy":
                item = self._rotation_policies[name] = request.json
            case "getrotationpolicy":
                item = self._rotation_policies.get(name, {"lifetimeActions": [], "attributes": {}})
        return Response.of(200, item)

    def _add_version(self, collection: str, name: str, body: Item) -> Item:
        url = f"{self.url}/{collection}/{name}/{digest(name + body.get('value', ''), 16).hex()}"
        item = {"attributes": ATTRIBUTES | body.get("attributes", {}), "tags": body.get("tags", {})}
        if collection == "secrets":
            item |= {"id": url, "value": body["value"], "contentType": body.get("contentType")}
        else:
            # Only the length of the modulus matters: nothing is ever encrypted with it.
            modulus = b"\xff" + digest(name, body["key_size"] // 8 - 1)
            n = base64.urlsafe_b64encode(modulus).decode().rstrip("=")
            item["key"] = {"kid": url, "kty": body["kty"], "key_ops": body["key_ops"], "n": n, "e": "AQAB"}
        self.items[collection, name] = item
        return item

    def _denial(self, vault: Resource, app: App, collection: str, permission: str) -> Response:
        caller = f"appid={app.client_id};oid={app.object_id};iss=https://sts.test/{self._entra.tenant}/"
        message = (
            f"The user, group or application '{caller}' does not have {collection} {permission} permission "
            f"on key vault '{self._name};location={vault['location']}'. For help resolving this issue, "
            "please see https://go.microsoft.com/fwlink/?linkid=2125287"
        )
        # Azure tells a caller whose policy lacks the permission from one that has no policy.
        inner = {"code": "ForbiddenByPolicy" if _policies(vault, app) else "AccessDenied"}
        return Response.of(403, {"error": {"code": "Forbidden", "message": message, "innererror": inner}})


def _permission(method: str, segments: list[str]) -> tuple[str, str] | None:
    """The collection that a call is about, and the permission that it needs there."""
    collection = segments[0].removeprefix("deleted")
    match method, segments:
        case "GET", ["certificates", "contacts"]:
            return collection, "managecontacts"
        case "GET" | "PUT", ["keys", _, "rotationpolicy"]:
            return collection, "getrotationpolicy" if method == "GET" else "setrotationpolicy"
        case "POST", ["keys", _, "create"]:
            return collection, "create"
        case "PATCH", ["keys", _, *_]:
            return collection, "update"
        case "PUT", ["secrets", _]:
            return collection, "set"
        case "GET", ["keys" | "secrets" | "deletedkeys" | "deletedsecrets", _, *_]:
            return collection, "get"
        case "DELETE", ["keys" | "secrets", _]:
            return collection, "delete"
        case "DELETE", ["deletedkeys" | "deletedsecrets", _]:
            return collection, "purge"
    return None


def _policies(vault: Resource, app: App) -> list[Item]:
    policies = vault["properties"].get("accessPolicies", [])
    return [policy for policy in policies if policy["objectId"] == app.object_id]


def _grants(vault: Resource, app: App, collection: str, permission: str) -> bool:
    return any(
        granted.lower() == permission
        for policy in _policies(vault, app)
        for granted in policy["permissions"].get(collection, [])
    )


def _error(status: int, code: str, message: str) -> Response:
    return Response.of(status, {"error": {"code": code, "message": message}})
