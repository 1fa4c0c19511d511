"""The scenarios. Every module here is searched for them."""

import pkgutil
from importlib import import_module

from lab.differential.scenario import Scenario


def all_scenarios() -> list[Scenario]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return [value for module in modules for value in vars(module).values() if isinstance(value, Scenario)]
