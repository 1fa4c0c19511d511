"""Terraform itself accepts what `check --fix` makes of each check's example."""

import json
import re
import sys
from pathlib import Path

import pytest

from lab.terraform import AWS, AZURERM_4, GOOGLE, OPENSTACK, TLS, VAULT, Terraform
from tfmedic.catalog.lookup import Catalogue

PROVIDERS = AWS | AZURERM_4 | GOOGLE | OPENSTACK | TLS | VAULT
CHECKS = [rule for rule in Catalogue() if rule.id.startswith("check/")]


def files_of(example):
    parts = ["main.tf", *re.split(r"^# file: (.+)\n", example, flags=re.MULTILINE)]
    return {name: text for name, text in zip(parts[::2], parts[1::2], strict=True) if text}


@pytest.mark.parametrize("rule", CHECKS, ids=lambda rule: rule.id)
def test_the_fixed_example_is_valid(sandbox, rule):
    files = files_of(rule.example)
    for name, text in files.items():
        (sandbox.work / name).parent.mkdir(exist_ok=True)
        (sandbox.work / name).write_text(text)
    check = [Path(sys.executable).with_name("tfmedic"), "check"]
    is_fixable = "makes this change" in sandbox.run([*check, "--format=json"]).stdout

    sandbox.run([*check, "--fix"])

    assert is_fixable == any((sandbox.work / name).read_text() != text for name, text in files.items())
    if not is_fixable:
        return
    used = set(re.findall(r'^(?:resource|data|provider) "([a-z]+)', rule.example, flags=re.MULTILINE))
    if not used <= PROVIDERS.keys():
        sandbox.run(["terraform", "fmt", "-write=false"]).check()
        return
    terraform = Terraform(sandbox, {name: PROVIDERS[name] for name in used}, initialise=False)
    settings = json.loads((sandbox.work / "settings.tf.json").read_text())
    del settings["terraform"]["backend"]  # an example may have its own
    (sandbox.work / "settings.tf.json").write_text(json.dumps(settings))
    sandbox.run(terraform.command("init", "-backend=false")).check()
    sandbox.run(terraform.command("validate")).check()
