"""The azurerm provider against fakes of Entra, Resource Manager and Key Vault."""

import math

from lab.differential.lifecycle import lifecycle
from lab.differential.scenario import Step, Steps, scenario
from lab.differential.stage import Stage
from lab.fakes.arm_roles import ASSIGNMENT
from lab.fakes.arm_store import IDENTITY, SECURITY_GROUP, ZONE
from lab.fakes.entra import App, Lag
from lab.fakes.identifiers import guid
from lab.services.azure import Azure
from lab.terraform import AZURERM_4, Terraform

GROUP = "example"


@scenario(ci=True)
def azure_group(stage: Stage) -> Steps:
    arm = _sign_in(stage, App.named("deployer")).arm

    def drift() -> None:
        arm.store.delete(arm.id_of(GROUP, f"{IDENTITY}/worker"))
        arm.store.patch(arm.id_of(GROUP), {"tags": {"owner": "somebody"}})

    yield from lifecycle(_terraform(stage, "azure-identity"), drift)


@scenario()
def azure_network_and_roles(stage: Stage) -> Steps:
    arm = _sign_in(stage, App.named("deployer")).arm

    def drift() -> None:
        arm.store.delete(arm.id_of(GROUP, f"{ASSIGNMENT}/{guid('worker')}"))
        arm.store.delete(arm.id_of(GROUP, f"{ZONE}/example.test/A/www"))
        arm.store.patch(arm.id_of(GROUP, f"{SECURITY_GROUP}/web"), {"properties": {"securityRules": []}})

    files = ("azure-network", "azure-identity", "azure-worker-role", "azure-caller-role")
    yield from lifecycle(_terraform(stage, *files), drift)


@scenario(masks={r"client-request-id=[\w-]+": "client-request-id=<id>"})
def azure_key_vault(stage: Stage) -> Steps:
    """The provider waits two minutes for a new vault, and is refused its contacts at every read."""
    azure = _sign_in(stage, App.named("deployer"))
    vault = stage.intercept("arm", azure.serve_vault("example"))

    def drift() -> None:
        del vault.items["secrets", "password"]

    yield from lifecycle(_terraform(stage, "azure-key-vault"), drift)


@scenario()
def azure_reader_is_denied(stage: Stage) -> Steps:
    app = App.named("deployer")
    arm = _sign_in(stage, app).arm
    terraform = _terraform(stage)
    yield Step("create", terraform.apply)

    _end_standing_access(app)
    arm.assign(app, "Reader", GROUP)
    yield Step("update", [*terraform.apply, "-var=revision=2"], 1, shows="AuthorizationFailed")


@scenario()
def azure_destroys_own_role(stage: Stage) -> Steps:
    """Replacing the assignment deletes it first, and then a read that has just worked is denied."""
    app = App.named("deployer")
    _sign_in(stage, app)
    terraform = _terraform(stage, "azure-caller-role")
    yield Step("create", terraform.apply)

    _end_standing_access(app)
    replace = [*terraform.apply, "-replace=azurerm_role_assignment.caller"]
    yield Step("replace", replace, 1, shows="AuthorizationFailed")


@scenario()
def azure_destroys_own_group(stage: Stage) -> Steps:
    """The group takes the caller's role assignment with it, so the last poll of its deletion is denied."""
    app = App.named("deployer")
    arm = _sign_in(stage, app).arm
    terraform = _terraform(stage)
    yield Step("create", terraform.apply)

    _end_standing_access(app)
    arm.assign(app, "Owner", GROUP)
    yield Step("destroy", terraform.command("destroy", "-auto-approve"), 1, shows="polling deleting")


def _sign_in(stage: Stage, app: App) -> Azure:
    azure = Azure(stage.sandbox)
    azure.use_secret(app)
    stage.alias(app.secret, "client secret")
    stage.intercept("entra", azure.entra)
    stage.intercept("arm", azure.arm)
    return azure


def _end_standing_access(app: App) -> None:
    """From its next token on, the app has only what role assignments give it."""
    app.role_lag = Lag(math.inf)


def _terraform(stage: Stage, *files: str) -> Terraform:
    return stage.terraform(AZURERM_4, "revision", "azure-provider", "azure-group", *files)
