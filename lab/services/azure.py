"""A fake Azure cloud."""

from lab.fakes.arm import Arm
from lab.fakes.entra import App, Entra
from lab.fakes.key_vault import KeyVault
from lab.fakes.state_backend import StateBackend
from lab.sandbox import Sandbox


class Azure:
    def __init__(self, sandbox: Sandbox, cloud: str = "public") -> None:
        self._sandbox = sandbox
        self._environment = sandbox.environment
        self.entra = sandbox.serve(f"login.{cloud}.test", Entra(cloud))
        self.arm = sandbox.serve(f"management.{cloud}.test", Arm(self.entra))
        self.entra.arm_audience = self.arm.url
        self._environment.update(
            ARM_METADATA_HOSTNAME=self.arm.address,
            ARM_TENANT_ID=self.entra.tenant,
            ARM_SUBSCRIPTION_ID=self.arm.subscription,
            # Each of these defaults would send the provider out of the lab.
            ARM_ENVIRONMENT="global",
            ARM_USE_MSI="false",
            ARM_USE_CLI="false",
        )

    def use_secret(self, app: App) -> None:
        self.entra.register(app)
        self._environment.update(ARM_CLIENT_ID=app.client_id, ARM_CLIENT_SECRET=app.secret)

    def use_oidc(self, app: App) -> None:
        self.entra.register(app)
        self._environment.update(
            ARM_CLIENT_ID=app.client_id, ARM_USE_OIDC="true", ARM_OIDC_TOKEN=app.assertion
        )

    def serve_vault(self, name: str) -> KeyVault:
        """Starts the data plane of a vault that Terraform is going to create."""
        # The provider takes a host for a vault's only if its second label is "vault".
        vault = self._sandbox.serve(f"{name}.vault.test", KeyVault(name, self.entra, self.arm))
        self.arm.store.vault_urls[name] = vault.url
        return vault

    def orphans(self, backend: StateBackend) -> list[str]:
        """The names of the resources that exist but are not in the state."""
        tracked = {resource_id.lower() for resource_id in backend.resource_ids}
        return [resource["name"] for key, resource in self.arm.resources.items() if key not in tracked]
