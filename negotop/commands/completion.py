"""The script that has a shell complete negotop's commands, flags and file names."""

from argparse import Action, ArgumentParser, _SubParsersAction
from collections.abc import Iterator
from typing import Literal

import shtab

_PATHS = {"FILE", "DIR", "LOG", "INPUT", "POOL", "POOL|SCENARIO"}
# shtab offers either commands or files for one word, and the first word may be a log.
_FILES_IF_NOTHING_ELSE = {"bash": "\ncompopt -o default negotop", "zsh": ""}


def completion_script(parser: ArgumentParser, shell: Literal["bash", "zsh"]) -> str:
    """`parser` has each command with its arguments, and tail's as its own. This changes it."""
    for action in _actions_of(parser):
        if action.metavar in _PATHS:
            vars(action)["complete"] = shtab.FILE
        elif action.dest == "name":  # zsh offers no flags where it has nothing else to offer
            vars(action)["complete"] = {"zsh": "_users"}
    # Or zsh would take each command for one of tail's logs.
    parser._actions = [action for action in parser._actions if action.metavar != "LOG"]
    return shtab.complete(parser, shell) + _FILES_IF_NOTHING_ELSE[shell]


def _actions_of(parser: ArgumentParser) -> Iterator[Action]:
    for action in parser._actions:
        yield action
        if isinstance(action, _SubParsersAction):
            for command in action.choices.values():
                yield from _actions_of(command)
