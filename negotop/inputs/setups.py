"""What `sim` may be given: a snapshot, a scenario file, a shipped scenario or a live pool."""

import re
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from negotop.classad import classads
from negotop.errors import NegotopError, suggest
from negotop.inputs.files import read_text
from negotop.sim.scenario import parse_scenario
from negotop.sim.setup import Setup

_SCENARIOS = files("negotop") / "scenarios"


def scenario_names() -> list[str]:
    names = (entry.name for entry in _SCENARIOS.iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def shipped_setup(name: str) -> Setup:
    classads.load()
    return parse_scenario((_SCENARIOS / f"{name}.toml").read_text("utf-8"), name)


def load_setup(name: str, is_a_saved_pool: bool, read_pool: Callable[[], Setup]) -> Setup:
    classads.load()
    path = Path(name)
    if is_a_saved_pool:
        return read_pool()
    if path.exists() or path.suffix.lower() == ".toml":
        return parse_scenario(read_text(path), name)
    shipped = name.lower().replace("_", "-")
    if shipped in scenario_names():
        return shipped_setup(shipped)
    near = suggest(shipped, scenario_names())
    if near and re.fullmatch(r"[\w-]+", name):
        raise NegotopError(
            f"there is no scenario or folder {name}{near} (For a collector, write {name}:9618.)"
        )
    return read_pool()
