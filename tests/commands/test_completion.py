"""The Tab key, in a real bash."""

import os
import subprocess

import pytest

from tests.recorded import failure, negotop

LINES = {
    "us": "usage",
    "Neg": "NegotiatorLog",
    "--rec": "--record",
    "why --no-f": "why --no-forecast",
    "why alice Neg": "why alice NegotiatorLog",
    "when --pool sa": "when --pool saved/",
    "usage --by we": "usage --by week",
    "report NegotiatorLog --record ni": "report NegotiatorLog --record night.negotop",
}


def test_commands_flags_and_files_complete(tmp_path):
    (tmp_path / "saved").mkdir()
    (tmp_path / "NegotiatorLog").touch()
    (tmp_path / "night.negotop").touch()
    (tmp_path / "rc").write_text(negotop("--completion", "bash").stdout)
    stand_in = 'negotop() { echo "$*" >> typed; }\n'
    keys = stand_in + "".join(f"negotop {line}\t\n" for line in LINES) + "exit\n"
    subprocess.run(
        ["bash", "--rcfile", "rc", "-i"],
        input=keys.encode(),
        capture_output=True,
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TERM": "xterm"},
        start_new_session=True,
        timeout=60,
    )
    assert (tmp_path / "typed").read_text().splitlines() == list(LINES.values())


def test_zsh_gets_its_own_script():
    script = negotop("--completion", "zsh").stdout
    assert script.startswith("#compdef negotop") and "--no-forecast[" in script


@pytest.mark.parametrize("words", [[], ["csh"]])
def test_a_shell_must_be_named(words):
    assert "--completion" in failure("--completion", *words, status=2)
