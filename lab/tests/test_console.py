"""`run` explains what real Terraform and Terragrunt print, as `explain` would."""

import io

import pytest

import tfmedic
from lab.differential.scenarios import terraform_failures
from lab.differential.stage import Stage
from lab.fakes.faults import Fault, Symptom
from lab.terraform import AZURERM_2, Terraform
from lab.wrapper import Tfmedic

FAILURES = ["missing_variable", "syntax", "state_lock", "stale_plan", "init", "test", "provisioner"]


@pytest.mark.parametrize("name", FAILURES)
def test_run_finds_what_explain_finds_in_the_output(sandbox, name):
    wrapper = Tfmedic(sandbox)
    steps = getattr(terraform_failures, f"fails_{name}").script(Stage(sandbox))
    for step in (step for step in steps if "-json" not in step.command):
        if step.status == 0:
            sandbox.run(step.command).check()
            continue
        done = wrapper.run(step.command)
        printed = done.stdout + done.stderr.partition("\nerror: ")[0]
        expected = tfmedic.explain(io.BytesIO(printed.encode())).findings
        assert expected
        found = wrapper.summary["report"]["findings"]
        assert [finding["rule"] for finding in found] == [finding.rule for finding in expected]
        # The debug log may name an address that the output lacks.
        assert all(set(a["addresses"]) >= set(b.addresses) for a, b in zip(found, expected, strict=True))


@pytest.mark.parametrize("cli", ["terraform", "tofu", "terragrunt"])
def test_declining_the_prompt_gets_no_diagnosis(sandbox, cli):
    (sandbox.work / "main.tf").write_text('resource "terraform_data" "a" {}')
    apply = Terraform(sandbox, {}, cli=cli, local_state=True).command("apply", "-input=true")
    wrapper = Tfmedic(sandbox)
    done = wrapper.start(apply, "no\n").wait()
    assert (done.status, wrapper.summary["report"]) == (1, None)
    assert "Apply cancelled" in done.stdout
    assert "tfmedic" not in done.stderr


def test_terragrunts_failed_units_are_named_and_skipped_ones_listed(sandbox):
    Terraform(sandbox, {}, initialise=False)
    hook = 'terraform {\nbefore_hook "a" {\ncommands = ["apply"]\nexecute = ["/bin/false"]\n}\n}'
    units = {
        "fine": ("", ""),
        "network": ('variable "cidr" {}', ""),
        "dns": ('variable "zone" {}', ""),
        "linted": ("", hook),
        "app": ("", 'dependencies { paths = ["../network"] }'),
    }
    for name, (configuration, settings) in units.items():
        (folder := sandbox.work / "live" / name).mkdir(parents=True)
        (folder / "main.tf").write_text(configuration)
        (folder / "terragrunt.hcl").write_text(settings)
    wrapper = Tfmedic(sandbox)

    wrapper.run(["terragrunt", "run", "--all", "--working-dir=live", "--non-interactive", "--", "apply"])

    report = wrapper.summary["report"]
    assert {unit for finding in report["findings"] for unit in finding["units"]} == {
        "network",
        "dns",
        "linted",
    }
    assert report["notes"] == ["Units that failed: dns, linted, network.", "Units that were skipped: app."]


def test_a_script_has_no_debug_log_and_its_orphan_is_still_found(sandbox, azure):
    azure.arm.inject(Fault(Symptom.DROPPED_HEADER, "GET", "/metricAlerts/", skip=2, times=1))
    terraform = Terraform(sandbox, AZURERM_2, "azurerm", "metric-alert")
    wrapper = Tfmedic(sandbox, "--no-heal", entra=azure.entra, arm=azure.arm)

    wrapper.run(["/bin/sh", "-c", '"$@"; exit 1', "script", *terraform.apply])

    [finding] = wrapper.summary["report"]["findings"]
    assert finding["rule"] == "azure/authorization-header-dropped"
    assert finding["state"] in ("created", "orphaned")
    assert {item["file"] for item in finding["evidence"]} == {"output", "proxy"}
