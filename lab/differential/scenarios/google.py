"""The google provider against fakes of IAM, Resource Manager, Pub/Sub, Secret Manager and Storage."""

from lab.differential.lifecycle import lifecycle
from lab.differential.scenario import Step, Steps, scenario
from lab.differential.stage import Stage
from lab.differential.writes import changes_something
from lab.fakes.google import project
from lab.fakes.messages import Request
from lab.services.google import Google
from lab.terraform import GOOGLE, Terraform


@scenario(ci=True)
def google_data(stage: Stage) -> Steps:
    """Its drift includes a deleted service account, whose 404 looks like that of a new one."""
    google = _sign_in(stage)

    def drift() -> None:
        google.iam.delete_account("worker")
        google.project.delete(f"{project.NAME}/subscriptions/billing")
        google.project.delete(f"{project.NAME}/secrets/password")
        google.project.resources["b/lab-reports"]["labels"]["revision"] = "0"

    yield from lifecycle(_terraform(stage, "google-account", "google-data"), drift)


@scenario()
def google_iam(stage: Stage) -> Steps:
    """The deleted service account takes its key and its policy along, and is then made again."""
    google = _sign_in(stage)
    terraform = _terraform(stage, "google-account", "google-grants")
    yield from lifecycle(terraform, lambda: google.iam.delete_account("worker"))


@scenario()
def google_stranger_is_denied(stage: Stage) -> Steps:
    _sign_in(stage).project.revoke("roles/owner")
    terraform = _terraform(stage, "google-account")
    yield Step("create", terraform.apply, 1, shows="Error 403")


@scenario()
def google_destroys_own_role(stage: Stage) -> Steps:
    """The provider reads a policy back after writing it, which the caller may no longer do."""
    google = _sign_in(stage)
    terraform = _terraform(stage, "google-caller-role")
    yield Step("create", terraform.apply)

    google.project.revoke("roles/owner")
    yield Step("destroy", terraform.command("destroy", "-auto-approve"), 1, shows="Error 403")


def _sign_in(stage: Stage) -> Google:
    google = Google(stage.sandbox)
    for api in google.apis:
        stage.intercept("google", api, is_write=_is_write)
    return google


def _is_write(request: Request) -> bool:
    # A policy is read with POST.
    return changes_something(request) and not request.path.endswith(":getIamPolicy")


def _terraform(stage: Stage, *files: str) -> Terraform:
    return stage.terraform(GOOGLE, "revision", "google-provider", *files)
