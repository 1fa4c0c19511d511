"""The vault provider against real Vault."""

from lab.differential.lifecycle import lifecycle
from lab.differential.scenario import Steps, scenario
from lab.differential.stage import Stage
from lab.services.vault import start_empty_vault
from lab.terraform import VAULT


@scenario(ci=True, generated={"vault_mount": ["accessor"]})
def vault_secrets(stage: Stage) -> Steps:
    stage.intercept("vault", start_empty_vault(stage.sandbox))

    def drift() -> None:
        stage.sandbox.run(["vault", "kv", "delete", "team/database"]).check()
        stage.sandbox.run(["vault", "policy", "delete", "reader"]).check()

    yield from lifecycle(stage.terraform(VAULT, "revision", "vault-secrets"), drift)
