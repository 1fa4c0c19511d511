"""Makes a sandbox look like an ordinary machine to the commands in it."""

import shutil
from pathlib import Path

from lab.network import NamespaceNetwork
from lab.sandbox import Sandbox

# `git submodule`, which Terraform runs after a clone, is a shell script.
GIT = ("git", "basename", "sed", "uname")


def add_programs(sandbox: Sandbox, *names: str) -> None:
    """Puts just these of the machine's programs on PATH, which must never hold a cloud CLI."""
    folder = sandbox.make_folder("programs")
    for name in names:
        (folder / name).symlink_to(find_program(name))
    sandbox.environment["PATH"] += f":{folder}"


def find_program(name: str) -> str:
    if program := shutil.which(name):
        return program
    raise ChildProcessError(f"this scenario needs {name} on PATH")


def trust_through_the_system(sandbox: Sandbox) -> None:
    """Makes the lab's CA the system's only root, and names it in no variable, as with a public CA."""
    store = sandbox.make_folder("system-roots")
    shutil.copy(sandbox.environment.pop("SSL_CERT_FILE"), store / "ca-certificates.crt")
    del sandbox.environment["REQUESTS_CA_BUNDLE"]
    _cover(sandbox, "/etc/ssl/certs", store)


def deny_unknown_names(sandbox: Sandbox) -> None:
    """Makes a name that was not published "no such host". An unreachable resolver is another error."""
    settings = sandbox.folder / "nsswitch.conf"
    settings.write_text("passwd: files\ngroup: files\nhosts: files\n")
    _cover(sandbox, "/etc/nsswitch.conf", settings)


def _cover(sandbox: Sandbox, path: str, replacement: Path) -> None:
    if not isinstance(sandbox.network, NamespaceNetwork):
        raise ChildProcessError(f"only a sandbox with mounts of its own can replace {path}")
    sandbox.run([find_program("mount"), "--bind", replacement, path]).check()
