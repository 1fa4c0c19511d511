"""The life of a configuration, which most scenarios share."""

from collections.abc import Callable

from lab.differential.scenario import Step, Steps
from lab.terraform import Terraform

CHANGES_ARE_PENDING = 2


def lifecycle(terraform: Terraform, drift: Callable[[], object]) -> Steps:
    """Creates, refreshes after drift, updates and destroys.

    `drift` changes and deletes objects behind Terraform's back. The configuration has a variable
    `revision`, which is 1 by default and 2 from the update on.
    """
    yield Step("create", terraform.apply, shows="Apply complete!")
    drift()
    yield Step("plan after drift", terraform.command("plan", "-detailed-exitcode"), CHANGES_ARE_PENDING)
    yield Step("refresh", [*terraform.apply, "-refresh-only"], shows="has been deleted")
    yield Step("update", [*terraform.apply, "-var=revision=2"], shows="Modifications complete")
    destroy = terraform.command("destroy", "-auto-approve", "-var=revision=2")
    yield Step("destroy", destroy, shows="Destroy complete!")
