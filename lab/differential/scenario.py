"""What a scenario is: a script that sets a stage and yields the commands to compare."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass

from lab.differential.stage import Stage
from lab.process import Command


@dataclass(frozen=True)
class Step:
    """One command. Two runs that go wrong alike are no evidence, so it says how it must end."""

    name: str
    command: Command
    status: int = 0
    # Words that stdout or stderr must hold, however their lines are broken.
    shows: str = ""
    stdin: str = ""


type Steps = Generator[Step]
type Script = Callable[[Stage], Steps]


@dataclass(frozen=True)
class Scenario:
    name: str
    script: Script
    ci: bool
    generated: Mapping[str, Sequence[str]]
    masks: Mapping[str, str]


def scenario(
    *,
    ci: bool = False,
    generated: Mapping[str, Sequence[str]] | None = None,
    masks: Mapping[str, str] | None = None,
) -> Callable[[Script], Scenario]:
    """Declares a scenario. Whatever its script does between steps is never wrapped.

    `generated` lists, by resource type, the attributes that differ between two bare runs. A nested one is
    written `block.attribute`. Wherever such a value appears, it is replaced by the attribute's address, so
    a wrong id in the right place is still noticed. `masks` maps a regular expression to its replacement,
    for what is not in the state or is not unique, such as a time.
    """

    def declare(script: Script) -> Scenario:
        return Scenario(script.__name__.replace("_", "-"), script, ci, generated or {}, masks or {})

    return declare
