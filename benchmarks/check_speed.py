"""Times `tfmedic check` on 1,000 generated .tf files: 50 roots, each with four local modules.

Then times `--diff` on one file with ten times the fixes of another.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOTS, MODULES, RUNS = 50, 4, 5

_VARIABLE = """
variable "queue_N" {
  description = "The settings of queue N. Leave `retention` out to keep messages for the default four days"
  type = object({
    enabled   = optional(bool, true)
    retention = optional(number)
    readers   = optional(list(string), ["app", "audit"])
  })
  default = {}

  validation {
    condition     = coalesce(var.queue_N.retention, 60) >= 60
    error_message = "Messages must be kept for at least a minute."
  }
}
"""
_RESOURCES = """
# Each reader gets its own policy, so that one can be revoked alone.
resource "aws_sqs_queue" "queue_N" {
  count = var.queue_N.enabled ? 1 : 0

  name                      = "${var.name}-N"
  message_retention_seconds = try(var.queue_N.retention, null)
  tags                      = merge(local.tags, { Name = "${var.name}-N" })
}

resource "aws_iam_role_policy" "reader_N" {
  for_each = { for reader in var.queue_N.readers : reader => "${var.name}-${reader}" }

  role = each.value
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = ["sqs:ReceiveMessage", "sqs:DeleteMessage"]
      Resource = "arn:aws:sqs:*:*:${var.name}-N"
    }]
  })
}
"""
_OUTPUT = """
output "queue_N_arn" {
  description = "The ARN of queue N, if it is enabled"
  value       = one(aws_sqs_queue.queue_N[*].arn)
}
"""
_LOCALS = 'variable "name" {\n  type = string\n}\n\nlocals {\n  tags = { Team = var.name }\n}\n'
_PROVIDER = 'provider "aws" {\n  region = "eu-west-1"\n}\n'
_TRAP = 'resource "openstack_images_image_v2" "base" {\n  properties = { stores = "rbd" }\n}\n'


def generate(top: Path) -> None:
    for index in range(ROOTS):
        root = top / f"team-{index}"
        modules = [root / f"service-{number}" for number in range(MODULES)]
        for folder in (root, *modules):
            folder.mkdir()
            for name, text in (("variables", _VARIABLE), ("main", _RESOURCES), ("outputs", _OUTPUT)):
                (folder / f"{name}.tf").write_text("".join(text.replace("_N", f"_{n}") for n in range(10)))
            (folder / "locals.tf").write_text(_LOCALS)
        calls = (
            f'module "{m.name}" {{\n  source = "./{m.name}"\n  name   = "{m.name}"\n}}\n' for m in modules
        )
        (root / "locals.tf").write_text("\n".join([_LOCALS, _PROVIDER, _TRAP, *calls]))
        # In GovCloud every policy is evaluated, to compare its partition.
        for path in root.rglob("*.tf") if index % 10 == 0 else ():
            path.write_text(
                path.read_text().replace("eu-west", "us-gov-west").replace(":aws:", ":aws-us-gov:")
            )


def measure(top: Path) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "tfmedic", "check", "--format", "json", str(top)]
    output = subprocess.run(command, capture_output=True, check=False).stdout
    seconds = time.perf_counter() - start
    if len(json.loads(output)["findings"]) != ROOTS:
        sys.exit("the planted traps were not found")
    return seconds


def measure_diff(top: Path, fixes: int) -> float:
    (top / "main.tf").write_text("".join(_TRAP.replace("base", f"image_{n}") for n in range(fixes)))
    start = time.perf_counter()
    command = [sys.executable, "-m", "tfmedic", "check", "--diff", str(top)]
    output = subprocess.run(command, capture_output=True, check=False).stdout
    if output.count(b"\n-  properties") != fixes:
        sys.exit("the patch lacks fixes")
    return time.perf_counter() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        generate(Path(name))
        sizes = [path.stat().st_size for path in Path(name).rglob("*.tf")]
        median = statistics.median(measure(Path(name)) for _ in range(RUNS))
    print(f"{len(sizes):,} files, {sum(sizes) / 10**6:.1f} MB: {median:.1f} s, the median of {RUNS} runs")
    with tempfile.TemporaryDirectory() as name:
        few, many = (statistics.median(measure_diff(Path(name), n) for _ in range(RUNS)) for n in (300, 3000))
    print(f"--diff: {few:.1f} s for 300 fixes, {many:.1f} s for 3,000, a ratio of {many / few:.1f}")
