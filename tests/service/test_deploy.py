"""The shipped files, held against the tools that read them."""

import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from negotop.cli import parse

DEPLOY = Path(__file__).parents[2] / "deploy"


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


@needs("promtool")
def test_the_alert_rules():
    subprocess.run(["promtool", "check", "rules", DEPLOY / "negotop.rules.yml"], check=True)
    tests = Path(__file__).with_name("rules.test.yml")
    subprocess.run(["promtool", "test", "rules", tests], check=True)


@needs("systemd-analyze")
def test_the_unit(tmp_path):
    text = (DEPLOY / "negotop.service").read_text()
    _, *words = shlex.split(re.search(r"ExecStart=(.*)", text)[1])
    assert parse(words)[1].keep == "90d"
    unit = tmp_path / "negotop.service"
    unit.write_text(text.replace("/opt/negotop/bin", str(Path(sys.executable).parent)))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and "negotop" not in done.stderr
    exposure = ["systemd-analyze", "security", "--offline=true", "--threshold=20", unit]
    subprocess.run(exposure, check=True, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("current", ["python3", "python3.11"])
def test_the_install_steps_and_make_find_a_python_that_will_do(tmp_path, current):
    """On EL9, python3 is 3.9 and a newer one stands beside it."""
    scripts = {"python3": "exit 1", current: '[ "$1" = -c ] || echo made a venv'}
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    manual = (DEPLOY.with_name("docs") / "service.md").read_text("utf-8")
    [steps] = re.findall(r"(?m)^(?:PYTHON=.*\n)?.* -m venv /opt/negotop", manual)
    run = partial(subprocess.check_output, env={"PATH": str(tmp_path)}, text=True)
    assert run(["/bin/sh", "-c", steps]) == "made a venv\n"
    planned = run([shutil.which("make"), "-Bn", "-C", DEPLOY.parent, ".venv/installed"])
    assert f"{current} -m venv" in planned
