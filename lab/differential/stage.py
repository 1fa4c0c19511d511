"""What a scenario sets up for one run: a sandbox, a configuration and the hosts to intercept."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab.differential.state import read_states, resources
from lab.differential.writes import changes_something
from lab.fakes.fake import Fake
from lab.fakes.messages import Request
from lab.sandbox import Sandbox
from lab.terraform import Terraform

CONFIGURATIONS = Path(__file__).with_name("configurations")


@dataclass(frozen=True)
class Watched:
    server: Fake
    is_write: Callable[[Request], bool]
    may_tunnel: bool


class Stage:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.options: list[str] = []
        self.watched: list[Watched] = []
        self.aliases: dict[str, str] = {}

    def terraform(
        self,
        providers: Mapping[str, str],
        *configurations: str,
        cli: str = "terraform",
        initialise: bool = True,
    ) -> Terraform:
        """Sets up files of `configurations/`, with local state."""
        return Terraform(
            self.sandbox,
            providers,
            *configurations,
            cli=cli,
            local_state=True,
            source=CONFIGURATIONS,
            initialise=initialise,
        )

    def copy(self, name: str) -> None:
        shutil.copy(CONFIGURATIONS / name, self.sandbox.work)

    def attributes(self, resource_type: str) -> list[Mapping[str, Any]]:
        """Those of each instance in the state, for drift that needs a generated id."""
        return [
            instance["attributes"]
            for resource in resources(read_states(self.sandbox.work))
            if resource["type"] == resource_type
            for instance in resource["instances"]
        ]

    def intercept[F: Fake](
        self,
        service: str,
        server: F,
        *,
        is_write: Callable[[Request], bool] = changes_something,
        may_tunnel: bool = False,
    ) -> F:
        """Has tfmedic intercept the server, and compares the writes that reach it.

        A wrapped step that reaches it must count requests in its summary, unless `may_tunnel` says that
        the clients are not a provider's API calls.
        """
        self.intercept_address(service, server.address)
        self.watched.append(Watched(server, is_write, may_tunnel))
        return server

    def intercept_address(self, service: str, address: str) -> None:
        """Has tfmedic intercept an address at which there may be no server."""
        self.options.append(f"--intercept={address}={service}")

    def alias(self, value: str, name: str) -> None:
        """Compares a value that the set-up drew at random by this name instead."""
        self.aliases[value] = f"<{name}>"
