"""A fake of Google's Cloud Storage API: buckets, which are always empty."""

from lab.fakes.google import project
from lab.fakes.google.api import Api, Route, error
from lab.fakes.messages import Request, Response

BUCKET = "(b/[^/]+)"


class Storage(Api):
    service = "storage"
    base_path = "/storage/v1/"

    def routes(self) -> list[Route]:
        return [
            Route("POST", "(b)", "storage.buckets.create", self._add_bucket),
            Route("GET", BUCKET, "storage.buckets.get", self.get),
            Route("PATCH", BUCKET, "storage.buckets.update", self.patch),
            Route("DELETE", BUCKET, "storage.buckets.delete", self.delete),
            Route("GET", f"{BUCKET}/o", "storage.objects.list", self._list_nothing),
            Route("GET", f"{BUCKET}/anywhereCaches/", "storage.anywhereCaches.list", self._list_nothing),
        ]

    def not_found(self, name: str) -> Response:
        return error(404, "The specified bucket does not exist.")

    def _add_bucket(self, request: Request, collection: str) -> Response:
        name = request.json["name"]
        computed = {
            "id": name,
            "projectNumber": project.NUMBER,
            "selfLink": f"https://{self.host}{self.base_path}b/{name}",
            "timeCreated": project.CREATED,
            "updated": project.CREATED,
        }
        return self.add(f"b/{name}", {"storageClass": "STANDARD"} | request.json | computed)

    def _list_nothing(self, request: Request, bucket: str) -> Response:
        return Response.of(200, {})
