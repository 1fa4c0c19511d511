"""A fake of Google's Compute Engine API, in a project that has never enabled it.

The provider asks it for the project of each new bucket, and carries on when it is refused.
"""

from lab.fakes.google import project
from lab.fakes.google.api import Api, Route, error
from lab.fakes.messages import Request, Response


class Compute(Api):
    service = "compute"
    base_path = "/compute/v1/"

    def routes(self) -> list[Route]:
        return [Route("GET", "(projects/[^/]+)", "compute.projects.get", self._refuse)]

    def _refuse(self, request: Request, name: str) -> Response:
        message = (
            f"Compute Engine API has not been used in project {project.NUMBER} before or it is disabled. "
            "If you enabled this API recently, wait a few minutes for the action to propagate to our "
            "systems and retry."
        )
        about = {"service": "compute.googleapis.com", "consumer": f"projects/{project.NUMBER}"}
        return error(403, message, self.reason("SERVICE_DISABLED", **about) | {"domain": "googleapis.com"})
