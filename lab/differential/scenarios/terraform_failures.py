"""Failures that need no server."""

import fcntl
import json

from lab.differential.scenario import Step, Steps, scenario
from lab.differential.stage import Stage

IDS = {"terraform_data": ["id"]}


@scenario(ci=True)
def fails_missing_variable(stage: Stage) -> Steps:
    yield Step("apply", stage.terraform({}, "checked").apply, 1, "No value for required variable")


@scenario()
def fails_syntax(stage: Stage) -> Steps:
    terraform = stage.terraform({})
    (stage.sandbox.work / "main.tf").write_text('resource "terraform_data" "open" {\n')
    yield Step("validate", terraform.command("validate"), 1, "Unclosed configuration block")
    yield Step("validate as JSON", terraform.command("validate", "-json"), 1, '"valid": false')
    yield Step("apply", terraform.apply, 1, "Unclosed configuration block")


@scenario()
def fails_validation(stage: Stage) -> Steps:
    apply = stage.terraform({}, "checked").apply
    yield Step("apply", [*apply, "-var=replicas=0"], 1, "There must be a replica.")


@scenario()
def fails_precondition(stage: Stage) -> Steps:
    apply = stage.terraform({}, "checked").apply
    yield Step("apply", [*apply, "-var=replicas=2"], 1, "A quorum needs an odd number.")


@scenario(ci=True)
def fails_state_lock(stage: Stage) -> Steps:
    apply = stage.terraform({}, "checked").apply
    holder = {"ID": "held", "Operation": "OperationTypeApply", "Who": "colleague@laptop"}
    (stage.sandbox.work / ".terraform.tfstate.lock.info").write_text(json.dumps(holder))
    with (stage.sandbox.work / "terraform.tfstate").open("w") as state:
        fcntl.lockf(state, fcntl.LOCK_EX)
        yield Step("apply", [*apply, "-var=replicas=1"], 1, "Error acquiring the state lock")


@scenario(generated=IDS)
def fails_stale_plan(stage: Stage) -> Steps:
    terraform = stage.terraform({}, "checked")
    yield Step("create", [*terraform.apply, "-var=replicas=1"])
    yield Step("plan", terraform.command("plan", "-var=replicas=3", "-out=saved.tfplan"))
    yield Step("overtake", [*terraform.apply, "-var=replicas=5"])
    yield Step("apply the plan", terraform.command("apply", "saved.tfplan"), 1, "Saved plan is stale")


@scenario()
def fails_init(stage: Stage) -> Steps:
    terraform = stage.terraform({"tls": "0.0.1"}, initialise=False)
    yield Step("init", terraform.command("init"), 1, "Failed to query available provider packages")


@scenario()
def fails_test(stage: Stage) -> Steps:
    terraform = stage.terraform({}, "checked")
    stage.copy("checked.tftest.hcl")
    yield Step("test", terraform.command("test"), 1, "1 passed, 1 failed")


@scenario(ci=True, generated=IDS)
def fails_provisioner(stage: Stage) -> Steps:
    terraform = stage.terraform({}, "provisioner-failure")
    yield Step("apply", terraform.apply, 1, "exit status 3")
    yield Step("plan", terraform.command("plan"), shows="is tainted")


@scenario(ci=True)
def fails_declined_prompt(stage: Stage) -> Steps:
    apply = stage.terraform({}, "checked").command("apply", "-input=true", "-var=replicas=1")
    yield Step("decline", apply, 1, "Apply cancelled.", stdin="no\n")
