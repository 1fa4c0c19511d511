"""The vault provider against real Vault, driven by each of the three CLIs."""

from functools import partial

from lab.differential.lifecycle import CHANGES_ARE_PENDING, lifecycle
from lab.differential.scenario import Step, Steps, scenario
from lab.differential.stage import CONFIGURATIONS, Stage
from lab.services.vault import start_empty_vault
from lab.terraform import VAULT

TIMES = {r"\d{4}-\d\d-\d\dT[\d:.]+Z": "<time>"}
MOUNTS = {"vault_mount": ["accessor"]}


def _behind_terraform(stage: Stage, *commands: str) -> None:
    for command in commands:
        stage.sandbox.run(["vault", *command.split()]).check()


def _secrets(stage: Stage, cli: str) -> Steps:
    stage.intercept("vault", start_empty_vault(stage.sandbox))
    drift = partial(
        _behind_terraform,
        stage,
        "kv delete team/database",
        "kv put apps/shop token=changed",
        "secrets disable scratch",
        "policy delete reader",
    )
    yield from lifecycle(stage.terraform(VAULT, "revision", "vault-secrets", cli=cli), drift)


@scenario(ci=True, generated=MOUNTS, masks=TIMES)
def vault_secrets(stage: Stage) -> Steps:
    yield from _secrets(stage, "terraform")


@scenario(generated=MOUNTS, masks=TIMES)
def tofu(stage: Stage) -> Steps:
    yield from _secrets(stage, "tofu")


@scenario(
    generated={
        "vault_auth_backend": ["accessor"],
        "vault_approle_auth_backend_role_secret_id": ["accessor", "secret_id"],
        "vault_identity_entity": ["id"],
        "vault_identity_entity_alias": ["id"],
        "vault_identity_group": ["id"],
    }
)
def vault_identity(stage: Stage) -> Steps:
    stage.intercept("vault", start_empty_vault(stage.sandbox))
    drift = partial(
        _behind_terraform,
        stage,
        "delete identity/group/name/operators",
        "write auth/approle/role/deployer token_ttl=5",
    )
    yield from lifecycle(stage.terraform(VAULT, "revision", "vault-identity"), drift)


@scenario(
    generated=MOUNTS
    | {
        "vault_pki_secret_backend_root_cert": ["certificate", "serial_number", "issuer_id", "key_id"],
        "vault_pki_secret_backend_cert": ["certificate", "private_key", "serial_number", "expiration"],
        "vault_transit_secret_backend_key": ["keys.id"],
    },
    masks=TIMES,
)
def vault_engines(stage: Stage) -> Steps:
    stage.intercept("vault", start_empty_vault(stage.sandbox))
    drift = partial(
        _behind_terraform,
        stage,
        "delete pki/roles/client",
        "write transit/keys/orders/config exportable=false auto_rotate_period=48h",
    )
    yield from lifecycle(stage.terraform(VAULT, "revision", "vault-engines"), drift)


@scenario(
    generated=MOUNTS,
    masks={r"(?m)^\d\d:\d\d:\d\d\.\d{3} ": "", r"(?<=units  )\S+s\b": "<duration>"},
)
def terragrunt(stage: Stage) -> Steps:
    """Two units side by side, which both depend on a third."""
    stage.intercept("vault", start_empty_vault(stage.sandbox))
    stage.terraform(VAULT, initialise=False)
    work = stage.sandbox.work
    settings = (work / "settings.tf.json").rename(stage.sandbox.folder / "settings.tf.json")
    for unit, kind in {"mount": "mount", "shop": "secret", "blog": "secret"}.items():
        (work / unit).mkdir()
        files = {
            "settings.tf.json": settings,
            "revision.tf": CONFIGURATIONS / "revision.tf",
            "main.tf": CONFIGURATIONS / f"unit-{kind}.tf",
            "terragrunt.hcl": CONFIGURATIONS / f"unit-{kind}.hcl",
        }
        for name, source in files.items():
            (work / unit / name).write_text(source.read_text())
    # With OpenTofu, Terragrunt turns on a provider cache, which parallel units race to fill.
    stage.sandbox.environment["TG_TF_PATH"] = "terraform"
    run_all = ["terragrunt", "run", "--all", "--non-interactive", "--no-color", "--"]

    yield Step("create", [*run_all, "apply", "-no-color"], shows="Succeeded 3")
    _behind_terraform(stage, "kv delete team/shop")
    yield Step("plan after drift", [*run_all, "plan", "-no-color", "-detailed-exitcode"], CHANGES_ARE_PENDING)
    yield Step("update", [*run_all, "apply", "-no-color", "-var=revision=2"], shows="Modifications complete")
    yield Step("destroy", [*run_all, "destroy", "-no-color", "-var=revision=2"], shows="Succeeded 3")
