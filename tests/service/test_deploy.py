"""The shipped files, held against the tools that read them."""

import re
import shlex
import shutil
import subprocess
import sys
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
