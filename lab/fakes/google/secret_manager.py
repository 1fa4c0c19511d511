"""A fake of Google's Secret Manager API: secrets and their versions."""

from itertools import count

from lab.fakes.google import project
from lab.fakes.google.api import Api, Route, error
from lab.fakes.google.project import Project, Resource
from lab.fakes.messages import Request, Response

SECRET = r"projects/[^/]+/secrets/[^/:]+"
VERSION = rf"{SECRET}/versions/\d+"


class SecretManager(Api):
    service = "secretmanager"

    def __init__(self, shared: Project) -> None:
        super().__init__(shared)
        self._payloads: dict[str, Resource] = {}

    def routes(self) -> list[Route]:
        return [
            Route("POST", "(projects/[^/]+)/secrets", "secretmanager.secrets.create", self._add_secret),
            Route("GET", f"({SECRET})", "secretmanager.secrets.get", self.get),
            Route("PATCH", f"({SECRET})", "secretmanager.secrets.update", self.patch),
            Route("DELETE", f"({SECRET})", "secretmanager.secrets.delete", self.delete),
            Route("POST", f"({SECRET}):addVersion", "secretmanager.versions.add", self._add_version),
            Route("GET", f"({VERSION})", "secretmanager.versions.get", self.get),
            Route("GET", f"({VERSION}):access", "secretmanager.versions.access", self._access),
            Route("POST", f"({VERSION}):enable", "secretmanager.versions.enable", self.get),
            Route("POST", f"({VERSION}):destroy", "secretmanager.versions.destroy", self._destroy),
        ]

    def not_found(self, name: str) -> Response:
        return error(404, f"Secret [{_numbered(name)}] not found.")

    def _add_secret(self, request: Request, parent: str) -> Response:
        name = f"{parent}/secrets/{request.query['secretId']}"
        return self.add(name, request.json | {"name": _numbered(name), "createTime": project.CREATED})

    def _add_version(self, request: Request, secret: str) -> Response:
        if secret not in self.project.resources:
            return self.not_found(secret)
        names = (f"{secret}/versions/{number}" for number in count(1))
        name = next(name for name in names if name not in self.project.resources)
        self._payloads[name] = request.json["payload"]
        return self.add(name, {"name": _numbered(name), "state": "ENABLED", "createTime": project.CREATED})

    def _access(self, request: Request, name: str) -> Response:
        if name not in self.project.resources:
            return self.not_found(name)
        return Response.of(200, {"name": _numbered(name), "payload": self._payloads[name]})

    def _destroy(self, request: Request, name: str) -> Response:
        return self.change(name, {"state": "DESTROYED", "destroyTime": project.CREATED})


def _numbered(name: str) -> str:
    """This API names the project by its number, whichever way it was asked."""
    return name.replace(project.NAME, f"projects/{project.NUMBER}")
