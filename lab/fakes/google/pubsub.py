"""A fake of Google's Pub/Sub API: topics and subscriptions."""

from lab.fakes.google.api import Api, Route, error
from lab.fakes.messages import Request, Response

TOPIC = r"(projects/[^/]+/topics/[^/:]+)"
SUBSCRIPTION = r"(projects/[^/]+/subscriptions/[^/:]+)"
SUBSCRIPTION_DEFAULTS = {"ackDeadlineSeconds": 10, "expirationPolicy": {"ttl": "2678400s"}, "pushConfig": {}}


class PubSub(Api):
    service = "pubsub"

    def routes(self) -> list[Route]:
        return [
            Route("PUT", TOPIC, "pubsub.topics.create", self._add_topic),
            Route("GET", TOPIC, "pubsub.topics.get", self.get),
            Route("PATCH", TOPIC, "pubsub.topics.update", self.patch),
            Route("DELETE", TOPIC, "pubsub.topics.delete", self.delete),
            Route("PUT", SUBSCRIPTION, "pubsub.subscriptions.create", self._add_subscription),
            Route("GET", SUBSCRIPTION, "pubsub.subscriptions.get", self.get),
            Route("PATCH", SUBSCRIPTION, "pubsub.subscriptions.update", self.patch),
            Route("DELETE", SUBSCRIPTION, "pubsub.subscriptions.delete", self.delete),
        ]

    def denial(self, permission: str, name: str) -> Response:
        reason = self.reason("IAM_PERMISSION_DENIED", permission=permission, resource=name)
        return error(403, "User not authorized to perform this action.", reason)

    def _add_topic(self, request: Request, name: str) -> Response:
        return self.add(name, request.json | {"name": name})

    def _add_subscription(self, request: Request, name: str) -> Response:
        given = {field: value for field, value in request.json.items() if value is not None}
        if given["topic"] not in self.project.resources:
            return self.not_found(given["topic"])
        return self.add(name, SUBSCRIPTION_DEFAULTS | given | {"name": name})
