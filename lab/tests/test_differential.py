"""Ordinary work is the same bare and wrapped, and the comparison would notice if it were not."""

import json
import sys
from dataclasses import replace

import pytest

from lab.differential.comparison import compare, slow_steps
from lab.differential.normaliser import Normaliser
from lab.differential.observation import Observation
from lab.differential.progress import without_timing
from lab.differential.runner import play
from lab.differential.scenario import Step, scenario
from lab.differential.scenarios import all_scenarios
from lab.differential.trial import run_trial
from lab.fakes.state_backend import StateBackend

QUIET = {"incidents": [], "sent": [], "requests": 3}
PASSED = Observation(
    step=Step("apply", ["terraform", "apply"]),
    status=0,
    seconds=10,
    stdout="Apply complete!\n",
    stderr="",
    states={},
    writes=["vault.test PUT /v1/a -> 204"],
    called_an_api=True,
    summary=None,
)
FAILED = replace(PASSED, step=replace(PASSED.step, status=1), status=1, stderr="\nError: no such host\n")

# Does one thing of each kind that is compared, as its argument says.
ACTOR = """
import json, sys, urllib.request
act = json.loads(sys.argv[1])
print(act["stdout"])
print(act["stderr"], file=sys.stderr)
with open("terraform.tfstate", "w") as state:
    json.dump({"lineage": "", "serial": 1, "resources": [], "outputs": act["state"]}, state)
urllib.request.urlopen(sys.argv[2], act["writes"].encode())
sys.exit(act["status"])
"""


def kinds(bare, **changes):
    wrapped = replace(bare, **{"summary": QUIET} | changes)
    return [difference.kind for difference in compare([bare], [wrapped])]


@pytest.mark.parametrize("each", [each for each in all_scenarios() if each.ci], ids=lambda each: each.name)
def test_a_scenario_is_the_same_bare_and_wrapped(each):
    trial = run_trial(each)

    differences = compare(trial.bare, trial.wrapped)

    assert trial.wrapped
    assert not differences, "\n\n".join(map(str, differences))


@pytest.mark.parametrize("kind", ["status", "stdout", "stderr", "state", "writes"])
def test_a_real_difference_is_noticed(kind):
    usual = {"status": 0, "stdout": "a", "stderr": "a", "state": "a", "writes": "a"}
    acts = iter([usual, usual | {kind: 1 if kind == "status" else "b"}])

    @scenario()
    def fickle(stage):
        server = stage.intercept("generic", stage.sandbox.serve("api.test", StateBackend()))
        yield Step("act", [sys.executable, "-c", ACTOR, json.dumps(next(acts)), server.url])

    trial = run_trial(fickle, wrap=False)

    assert [difference.kind for difference in compare(trial.bare, trial.wrapped)] == [kind]


def test_a_step_is_stopped_at_its_limit_and_ends_the_run(tmp_path):
    @scenario()
    def hangs(stage):
        yield Step("hang", [sys.executable, "-c", "import time; time.sleep(600)"])
        yield Step("never", ["terraform", "version"])

    (stopped,) = play(hangs, tmp_path / "sandbox", wrapped=False, limits=[0.2])

    assert stopped.status is None
    assert "status" in kinds(PASSED, status=stopped.status)


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        (QUIET, []),
        (QUIET | {"incidents": [{"remedy": "propagation", "outcome": "healed"}]}, ["held"]),
        (QUIET | {"sent": [{"method": "PUT"}]}, ["sent"]),
        (QUIET | {"requests": 0}, ["bypassed"]),
        ({}, ["summary"]),
    ],
)
def test_the_summary_must_show_that_tfmedic_only_watched(summary, expected):
    assert kinds(PASSED, summary=summary) == expected


@pytest.mark.parametrize(
    ("bare", "stderr", "expected"),
    [
        (PASSED, "tfmedic: a remark\n", []),
        (PASSED, "\nerror: an explanation of nothing\n", ["stderr"]),
        (FAILED, f"tfmedic: a remark\n{FAILED.stderr}\nerror: the name is unknown\n  a hint\n", []),
        (FAILED, f"{FAILED.stderr}Traceback (most recent call last):\n", ["stderr"]),
        (FAILED, "\nError: bad gateway!\n\nerror: the name is unknown\n", ["stderr"]),
        (FAILED, "\nerror: the name is unknown\n", ["stderr"]),
    ],
)
def test_only_tfmedics_own_words_may_be_added_to_stderr(bare, stderr, expected):
    assert kinds(bare, stderr=stderr) == expected


@pytest.mark.parametrize("step", [replace(FAILED.step, status=0), replace(FAILED.step, shows="refused")])
def test_two_runs_that_go_wrong_alike_do_not_agree(step):
    assert kinds(replace(FAILED, step=step)) == ["scenario"]


def test_a_grossly_slower_step_is_flagged():
    assert not slow_steps([PASSED], [replace(PASSED, seconds=13)])
    assert slow_steps([PASSED], [replace(PASSED, seconds=30)])


def test_resources_may_interleave_but_each_keeps_its_order():
    create, destroy, other = "a.one: Creating...\n", "a.one: Destroying...\n", "a.two: Creating...\n"

    assert without_timing(other + destroy + create) == without_timing(destroy + other + create)
    assert without_timing(destroy + create) != without_timing(create + destroy)
    assert without_timing(create + "Done\n") != without_timing("Done\n" + create)


def test_a_generated_value_is_compared_by_whose_it_is():
    def normalised(text, **ids):
        resources = [
            {"type": "net", "name": name, "instances": [{"attributes": {"id": value}}]}
            for name, value in ids.items()
        ]
        declared = scenario(generated={"net": ["id"]})(normalised)
        normaliser = Normaliser(declared, {}, [{"terraform.tfstate": {"resources": resources}}])
        return normaliser.apply(replace(PASSED, stdout=text)).stdout

    bare = normalised("in net-111", one="net-111", two="net-222")

    assert normalised("in net-333", one="net-333", two="net-444") == bare
    assert normalised("in net-444", one="net-333", two="net-444") != bare
