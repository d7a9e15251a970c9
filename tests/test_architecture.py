"""Each part imports only what docs/architecture.md allows it."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "negotop"
ANYONE = {"model", "errors", "limits", "words"}
MAY_IMPORT = {
    "log": set(),
    "pool": set(),
    "engine": {"pool"},
    "explain": {"pool", "log"},
    "widgets": {"history", "playback", "moments", "whatif"},
}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_only_the_ui_imports_textual():
    users = {file for file in PACKAGE.rglob("*.py") if any(name[0] in ("textual", "rich") for name in imports(file))}
    assert {file.relative_to(PACKAGE).parts[0] for file in users} == {"app.py", "widgets"}


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_a_part_keeps_to_its_imports(part):
    used = {name[1] for file in (PACKAGE / part).rglob("*.py") for name in imports(file) if name[0] == "negotop"}
    assert used - ANYONE - {part} <= MAY_IMPORT[part]
