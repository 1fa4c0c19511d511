"""Real Vault, with a KV mount in place of the Azure secrets engine."""

import secrets
from functools import partial

from lab.fakes.entra import App
from lab.fakes.relay import Relay
from lab.network import LOOPBACK
from lab.sandbox import Sandbox


def start_empty_vault(sandbox: Sandbox) -> Relay:
    """Starts a Vault in development mode, and signs the sandbox in as root."""
    port = sandbox.network.free_port()
    token = secrets.token_hex()
    options = [f"-dev-listen-address={LOOPBACK}:{port}", f"-dev-root-token-id={token}", "-dev-no-store-token"]
    server = sandbox.start_daemon(["vault", "server", "-dev", *options], port)
    # It listens before it is unsealed.
    server.wait_until(lambda: "Root Token:" in server.stdout)

    vault = sandbox.serve("vault.test", Relay(partial(sandbox.network.connect, port)))
    sandbox.environment.update(VAULT_ADDR=vault.url, VAULT_TOKEN=token)
    return vault


def start_vault(sandbox: Sandbox, app: App) -> Relay:
    """Starts a Vault that hands out the app's credentials at `azure/creds/deployer`."""
    vault = start_empty_vault(sandbox)
    credentials = [f"client_id={app.client_id}", f"client_secret={app.secret}"]
    sandbox.run(["vault", "secrets", "enable", "-path=azure", "kv"]).check()
    sandbox.run(["vault", "write", "azure/creds/deployer", *credentials]).check()
    vault.journal.clear()
    return vault
