"""A fake of Google's Resource Manager API: the project's IAM policy."""

from lab.fakes.google.api import Api, Route, error
from lab.fakes.messages import Response


class ResourceManager(Api):
    service = "cloudresourcemanager"

    def routes(self) -> list[Route]:
        return [
            Route("POST", "(.+):getIamPolicy", "resourcemanager.projects.getIamPolicy", self.get_policy),
            Route("POST", "(.+):setIamPolicy", "resourcemanager.projects.setIamPolicy", self.set_policy),
        ]

    def denial(self, permission: str, name: str) -> Response:
        return error(403, "The caller does not have permission")
