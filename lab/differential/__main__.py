"""Runs the differential suite, and exits with 1 if a wrapped run disagrees with a bare one."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from functools import partial
from textwrap import indent

from lab.differential.comparison import Difference, compare, slow_steps
from lab.differential.scenario import Scenario
from lab.differential.scenarios import all_scenarios
from lab.differential.trial import Trial, run_trial
from lab.installation import HOW_TO_INSTALL, is_installed

ROW = "{:<32} {:>5} {:>5} {:>7} {:>9}  {}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m lab.differential", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a scenario, or a pattern like 'aws*'")
    parser.add_argument("--both-bare", action="store_true", help="test the scenarios instead of tfmedic")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="scenarios to run side by side")
    options = parser.parse_args()
    if not is_installed():
        parser.error(HOW_TO_INSTALL)
    known = all_scenarios()
    for name in options.names:
        if not any(fnmatch(scenario.name, name) for scenario in known):
            parser.error(f"no scenario is named {name}. There are: {', '.join(each.name for each in known)}")
    chosen = [each for each in known if any(fnmatch(each.name, name) for name in options.names or ["*"])]

    types: set[str] = set()
    disagreements: dict[str, list[Difference]] = {}
    print(ROW.format("scenario", "types", "steps", "bare s", "wrapped s", "verdict"), flush=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        results = pool.map(partial(_judge, wrap=not options.both_bare), chosen)
        for scenario, (trial, differences) in zip(chosen, results, strict=True):
            print(_row(scenario, trial, differences), flush=True)
            types |= trial.resource_types
            if differences:
                disagreements[scenario.name] = differences

    for name, differences in disagreements.items():
        for difference in differences:
            print(f"\n{name}, {difference.step}: {difference.kind}\n{indent(difference.detail, '    ')}")
    print(f"\n{len(chosen) - len(disagreements)} of {len(chosen)} scenarios agree. {_count(types)}")
    return 1 if disagreements else 0


def _judge(scenario: Scenario, wrap: bool) -> tuple[Trial, list[Difference]]:
    try:
        trial = run_trial(scenario, wrap=wrap)
    except (ChildProcessError, TimeoutError) as error:
        return Trial([], []), [Difference("set-up", "scenario", str(error))]
    return trial, compare(trial.bare, trial.wrapped) + slow_steps(trial.bare, trial.wrapped)


def _row(scenario: Scenario, trial: Trial, differences: list[Difference]) -> str:
    seconds = [f"{sum(step.seconds for step in run):.1f}" for run in (trial.bare, trial.wrapped)]
    kinds = ", ".join(dict.fromkeys(difference.kind for difference in differences))
    verdict = f"DIFFERS: {kinds}" if differences else "agrees"
    return ROW.format(scenario.name, len(trial.resource_types), len(trial.bare), *seconds, verdict)


def _count(types: set[str]) -> str:
    providers = Counter(name.partition("_")[0] for name in sorted(types))
    shares = ", ".join(f"{provider} {count}" for provider, count in providers.items())
    return f"Resource types: {len(types)}" + (f" ({shares})." if types else ".")


if __name__ == "__main__":
    sys.exit(main())
