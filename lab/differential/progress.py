"""Takes timing out of console output: durations, and how parallel work interleaves."""

import re

ADDRESS = r"(?P<owner>[\w-]+(?:\[[^]]*\])?(?:\.[\w-]+(?:\[[^]]*\])?)+)"
RESOURCE_LINE = re.compile(rf"{ADDRESS}(?: \([\w -]+\))?: ")
# Terragrunt's, once a scenario has masked the time before it.
UNIT_LINE = re.compile(r"[A-Z]+ +\[(?P<owner>[^]]+)\] ")
HEARTBEAT = re.compile(r"^.*: Still \w+\.\.\. \[.*\d+s elapsed\]\n", re.M)
DURATION = re.compile(r"(?<= complete after )(?:\d+m)?\d+s")


def without_timing(output: str) -> str:
    output = DURATION.sub("<duration>", HEARTBEAT.sub("", output))
    lines = output.splitlines(keepends=True)
    return "".join(_grouped_by_owner(_grouped_by_owner(lines, RESOURCE_LINE), UNIT_LINE))


def _grouped_by_owner(lines: list[str], pattern: re.Pattern[str]) -> list[str]:
    """Each owner's lines keep their order, and the lines that nobody owns keep their place."""
    owners = {index: found["owner"] for index, line in enumerate(lines) if (found := pattern.match(line))}
    grouped = iter(sorted(owners, key=owners.__getitem__))
    return [lines[next(grouped) if index in owners else index] for index in range(len(lines))]
