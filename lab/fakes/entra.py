"""A fake of Entra's token endpoints, for client secrets, certificates and OIDC assertions."""

import base64
import json
import math
import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Self
from uuid import uuid4

from lab.client_certificate import ClientCertificate
from lab.fakes.fake import Fake
from lab.fakes.identifiers import guid
from lab.fakes.messages import Request, Response

TOKEN_SECONDS = 3600


def unsigned_jwt(**claims: object) -> str:
    now = int(time.time())
    claims |= {"iat": now, "nbf": now, "exp": now + TOKEN_SECONDS, "jti": str(uuid4())}
    parts = [json.dumps({"alg": "RS256", "typ": "JWT"}), json.dumps(claims), "not a signature"]
    return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


@dataclass
class Lag:
    """Replication that ends `seconds` after somebody first asks, however slow the machine is."""

    seconds: float = 0
    _ends: float = field(default=math.inf, init=False, repr=False)

    def is_over(self) -> bool:
        now = time.monotonic()
        self._ends = min(self._ends, now + self.seconds)
        return now >= self._ends


@dataclass
class App:
    """A service principal. `Lag(math.inf)` never ends: the app, or its role, does not exist."""

    directory_lag: Lag = field(default_factory=Lag)
    role_lag: Lag = field(default_factory=Lag)
    client_id: str = field(default_factory=lambda: str(uuid4()))
    object_id: str = field(default_factory=lambda: str(uuid4()))
    secret: str = field(default_factory=secrets.token_urlsafe)
    assertion: str = field(default_factory=lambda: unsigned_jwt(iss="https://ci.test", sub="repo:lab"))
    certificate: ClientCertificate | None = None
    secret_has_expired: bool = False

    @classmethod
    def named(cls, name: str) -> Self:
        """An app that has the same ids in every run."""
        return cls(client_id=guid(f"client {name}"), object_id=guid(f"object {name}"))


@dataclass(frozen=True)
class Token:
    app: App
    audience: str
    # Fixed at issue: a token from before the role replicated never works, and only a new one helps.
    has_role: bool


class Entra(Fake):
    """The login host of one cloud, which has one tenant and takes any other to be in another cloud."""

    def __init__(self, cloud: str) -> None:
        super().__init__()
        self.tenant = guid(f"tenant in {cloud}")
        self.arm_audience = ""
        self.tokens: dict[str, Token] = {}
        self._apps: dict[str, App] = {}

    def register(self, app: App) -> App:
        self._apps[app.client_id] = app
        return app

    def answer(self, request: Request) -> Response:
        endpoint = re.fullmatch(r"/+(?P<tenant>[^/]+)/oauth2/(?:v2\.0/)?token", request.path)
        if not endpoint or request.method != "POST":
            return Response(404)
        if endpoint["tenant"] != self.tenant:
            reason = "Confidential Client is not supported in Cross Cloud request."
            return _refusal(400, "invalid_request", 900382, reason)

        form = request.form
        client_id = form.get("client_id", "")
        app = self._apps.get(client_id)
        if not app or not app.directory_lag.is_over():
            reason = (
                f"Application with identifier '{client_id}' was not found in the directory '{self.tenant}'."
            )
            return _refusal(400, "unauthorized_client", 700016, reason)
        if "client_assertion" in form and app.certificate:
            if not app.certificate.has_signed(
                form["client_assertion"], client_id, f"{self.url}{request.path}"
            ):
                return _refusal(
                    401, "invalid_client", 700027, "Client assertion contains an invalid signature."
                )
        elif "client_assertion" in form:
            if form["client_assertion"] != app.assertion:
                reason = "No matching federated identity record found for presented assertion."
                return _refusal(400, "invalid_request", 70021, reason)
        elif form.get("client_secret") != app.secret:
            return _refusal(401, "invalid_client", 7000215, "Invalid client secret provided.")
        elif app.secret_has_expired:
            reason = f"The provided client secret keys for app '{client_id}' are expired."
            return _refusal(401, "invalid_client", 7000222, reason)
        return self._issue(app, form)

    def _issue(self, app: App, form: dict[str, str]) -> Response:
        audience = (form.get("resource") or form.get("scope", "")).removesuffix(".default").rstrip("/")
        token = unsigned_jwt(aud=audience, tid=self.tenant, oid=app.object_id, appid=app.client_id)
        self.tokens[token] = Token(app, audience, audience == self.arm_audience and app.role_lag.is_over())
        reply: dict[str, object] = {
            "token_type": "Bearer",
            "access_token": token,
            "expires_in": TOKEN_SECONDS,
        }
        if "resource" in form:
            # The v1 endpoint says more, and says it in strings.
            now = int(time.time())
            times = {"expires_in": TOKEN_SECONDS, "expires_on": now + TOKEN_SECONDS, "not_before": now}
            reply |= {"resource": form["resource"]} | {name: str(value) for name, value in times.items()}
        return Response.of(200, reply)


def _refusal(status: int, error: str, code: int, reason: str) -> Response:
    description = f"AADSTS{code}: {reason} Trace ID: {uuid4()}"
    return Response.of(status, {"error": error, "error_description": description, "error_codes": [code]})
