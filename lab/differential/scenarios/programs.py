"""The other programs that Terraform starts: provisioners, and git for a module."""

import os
from contextlib import closing

from lab.differential.git_server import GitServer
from lab.differential.machine import GIT, add_programs, trust_through_the_system
from lab.differential.scenario import Step, Steps, scenario
from lab.differential.stage import Stage

IDS = {"terraform_data": ["id"]}
MODULE = 'resource "terraform_data" "release" {{ input = "{}" }}\n'


def _start_host(stage: Stage) -> GitServer:
    add_programs(stage.sandbox, *GIT, "curl", "wget")
    host = stage.sandbox.serve("git.test", GitServer(stage.sandbox.make_folder("repository")))
    host.release("v1", {"main.tf": MODULE.format("first"), "greeting.txt": "hello from the host\n"})
    stage.sandbox.environment["TF_VAR_host"] = host.url
    return stage.intercept("generic", host, may_tunnel=True)


def _downloads(stage: Stage) -> Steps:
    terraform = stage.terraform({}, "provisioner-downloads")
    # One at a time, so that a program that fails is known by name.
    for program in ("curl", "git", "wget"):
        apply = [*terraform.apply, f"-target=terraform_data.{program}"]
        yield Step(program, apply, shows="(local-exec): hello from the host")


@scenario(ci=True, generated=IDS)
def provisioner_downloads(stage: Stage) -> Steps:
    _start_host(stage)
    trust_through_the_system(stage.sandbox)
    yield from _downloads(stage)


@scenario(generated=IDS)
def provisioner_private_ca(stage: Stage) -> Steps:
    """Each program is told of a company's CA in its own settings file."""
    _start_host(stage)
    authority = stage.sandbox.environment.pop("SSL_CERT_FILE")
    del stage.sandbox.environment["REQUESTS_CA_BUNDLE"]
    home = stage.sandbox.folder / "home"
    (home / ".curlrc").write_text(f"cacert = {authority}\n")
    (home / ".gitconfig").write_text(f"[http]\nsslCAInfo = {authority}\n")
    (home / ".wgetrc").write_text(f"ca_certificate = {authority}\n")
    yield from _downloads(stage)


@scenario(ci=True, generated=IDS)
def provisioner_output(stage: Stage) -> Steps:
    terraform = stage.terraform({}, "revision", "provisioner-output")
    yield Step("create", terraform.apply, shows="Error: only a word in a script")
    yield Step("replace", [*terraform.apply, "-var=revision=2"], shows="goodbye from revision 1")
    yield Step("destroy", terraform.command("destroy", "-auto-approve"), shows="goodbye from revision 2")


@scenario(ci=True, generated=IDS)
def provisioner_background(stage: Stage) -> Steps:
    """A process that is left running is neither waited for nor stopped."""
    terraform = stage.terraform({}, "provisioner-background")
    orders = stage.sandbox.work / "orders"
    os.mkfifo(orders)
    # The process reads this pipe, so it ends with the scenario, whatever happens.
    with closing(orders.open("r+b", buffering=0)) as pipe:
        yield Step("start", terraform.apply, shows="1 added")
        pipe.write(b"still here\n")
        add_programs(stage.sandbox, "sleep")
        yield Step("hear from it", terraform.command("destroy", "-auto-approve"), shows="it said: still here")


@scenario(ci=True, generated=IDS)
def git_module(stage: Stage) -> Steps:
    host = _start_host(stage)
    trust_through_the_system(stage.sandbox)
    terraform = stage.terraform({}, initialise=False)

    def require(query: str) -> None:
        source = f"git::{host.url}/repository.git?{query}"
        (stage.sandbox.work / "main.tf").write_text(f'module "app" {{ source = "{source}" }}\n')

    require("ref=v1")
    yield Step("init", terraform.command("init"), shows="Downloading git::https://git.test")
    yield Step("create", terraform.apply, shows='"first"')
    host.release("v2", {"main.tf": MODULE.format("second")})
    require("ref=v2&depth=1")
    yield Step("upgrade", terraform.command("init", "-upgrade"), shows="ref=v2")
    yield Step("update", terraform.apply, shows='"first" -> "second"')
