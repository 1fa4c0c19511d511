"""A fake of Google's IAM API: service accounts, their keys and policies, and custom roles."""

import base64

from lab.fakes.google import project
from lab.fakes.google.api import Api, Route, error
from lab.fakes.identifiers import digest
from lab.fakes.messages import Request, Response

ACCOUNT = r"projects/[^/]+/serviceAccounts/[^/:]+"
KEY = rf"{ACCOUNT}/keys/[^/]+"
ROLE = r"projects/[^/]+/roles/[^/:]+"


class Iam(Api):
    service = "iam"

    def routes(self) -> list[Route]:
        return [
            Route(
                "POST", "(projects/[^/]+)/serviceAccounts", "iam.serviceAccounts.create", self._add_account
            ),
            Route("GET", f"({ACCOUNT})", "iam.serviceAccounts.get", self.get),
            Route("PATCH", f"({ACCOUNT})", "iam.serviceAccounts.update", self.patch),
            Route("DELETE", f"({ACCOUNT})", "iam.serviceAccounts.delete", self.delete),
            Route("POST", f"({ACCOUNT}):getIamPolicy", "iam.serviceAccounts.getIamPolicy", self.get_policy),
            Route("POST", f"({ACCOUNT}):setIamPolicy", "iam.serviceAccounts.setIamPolicy", self.set_policy),
            Route("POST", f"({ACCOUNT})/keys", "iam.serviceAccountKeys.create", self._add_key),
            Route("GET", f"({KEY})", "iam.serviceAccountKeys.get", self.get),
            Route("DELETE", f"({KEY})", "iam.serviceAccountKeys.delete", self.delete),
            Route("POST", "(projects/[^/]+)/roles", "iam.roles.create", self._add_role),
            Route("GET", f"({ROLE})", "iam.roles.get", self.get),
            Route("PATCH", f"({ROLE})", "iam.roles.update", self.patch),
            Route("DELETE", f"({ROLE})", "iam.roles.delete", self._delete_role),
        ]

    def delete_account(self, account_id: str) -> None:
        """Deletes a service account outside Terraform. Its grants stay, under a changed name."""
        email = _email(account_id)
        name = f"{project.NAME}/serviceAccounts/{email}"
        member = f"serviceAccount:{email}"
        deleted = f"deleted:{member}?uid={self.project.resources[name]['uniqueId']}"
        self.project.delete(name)
        for policy in self.project.policies.values():
            for members in policy.values():
                members[:] = [deleted if each == member else each for each in members]

    def not_found(self, name: str) -> Response:
        if "/roles/" in name:
            return error(404, f"The role named {name} was not found.")
        if "/keys/" in name:
            return error(404, f"Service account key {name.rpartition('/')[2]} does not exist.")
        return error(404, "Unknown service account")

    def _add_account(self, request: Request, parent: str) -> Response:
        email = _email(request.json["accountId"])
        unique_id = f"1{int.from_bytes(digest(email, 8)):020}"
        account = {"email": email, "projectId": project.ID, "uniqueId": unique_id, "etag": "MDEwMjE5MjA="}
        return self.add(f"{parent}/serviceAccounts/{email}", request.json["serviceAccount"] | account)

    def _add_key(self, request: Request, account: str) -> Response:
        if account not in self.project.resources:
            return self.not_found(account)
        name = f"{account}/keys/{digest(account, 20).hex()}"
        key = {
            "keyAlgorithm": request.json["keyAlgorithm"],
            "publicKeyData": base64.b64encode(b"not a public key").decode(),
            "validAfterTime": project.CREATED,
            "validBeforeTime": "9999-12-31T23:59:59Z",
        }
        self.add(name, key)
        # Only this answer ever holds the private part.
        private = base64.b64encode(b"not a private key").decode()
        return Response.of(200, key | {"name": name, "privateKeyData": private})

    def _add_role(self, request: Request, parent: str) -> Response:
        return self.add(f"{parent}/roles/{request.json['roleId']}", request.json["role"])

    def _delete_role(self, request: Request, name: str) -> Response:
        # A deleted role can still be read, and keeps its name taken.
        return self.change(name, {"deleted": True})


def _email(account_id: str) -> str:
    return f"{account_id}@{project.ID}.iam.gserviceaccount.com"
