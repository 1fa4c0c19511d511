"""Lists the token shapes of gitleaks' rules that tfmedic does not mask where they stand alone."""

import argparse
import re
import string
import tomllib
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis.strategies import from_regex

from tfmedic.redact.text import mask_text

_NEEDS_A_NAME = "(?:=|>|:{1,3}="  # in such a rule, the name before a value shows it to be a secret
_EDGES = re.compile(r"\(\?i\)|\\b|\(\?:[^()]*(?:\^|\$|\\z)[^()]*(?:\(,\)\]|\),\])?\)")
_SAMPLES = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", type=Path, help="config/gitleaks.toml, from a clone of gitleaks")
    rules = tomllib.loads(parser.parse_args().rules.read_text(encoding="utf-8"))["rules"]
    shapes = {
        rule["id"]: rule["regex"] for rule in rules if _NEEDS_A_NAME not in rule.get("regex", _NEEDS_A_NAME)
    }
    missed = {name: sample for name, pattern in shapes.items() if (sample := _unmasked_sample(pattern))}
    for name, sample in missed.items():
        print(f"{name}: {sample[:70]!r}")
    print(f"{len(shapes) - len(missed)} of {len(shapes)} shapes are masked in all of {_SAMPLES} samples.")


def _unmasked_sample(pattern: str) -> str:
    pattern = _EDGES.sub("", pattern).replace("[[:alnum:]]", "[A-Za-z0-9]")
    samples: list[str] = []

    @settings(max_examples=_SAMPLES, derandomize=True, database=None, phases=[Phase.generate])
    @given(from_regex(pattern, fullmatch=True, alphabet=string.printable))
    def collect(sample: str) -> None:
        samples.append(sample)

    collect()
    return next((sample for sample in samples if "***" not in mask_text(f"a {sample} b")), "")


if __name__ == "__main__":
    main()
