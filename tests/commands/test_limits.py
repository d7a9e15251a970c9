"""Input made to be slow or huge ends in an answer or a message, within a cap on memory and CPU
time.
"""

import resource
import shutil

import pytest

from tests.log.writing import STARTED, lines, request
from tests.recorded import failure, negotop


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


LOGS = {
    "claim ids": lambda: lines(">#[" * 1_000_000),
    "open addresses": lambda: lines(request(), "      Matched 1.0 a <") * 30_000,
    "dates": lambda: "12/31/26 " * 100_000,
}


@pytest.mark.parametrize("kind", LOGS)
def test_a_log(kind):
    assert (
        "1 cycle"
        in negotop("report", "-", input=lines(STARTED) + LOGS[kind](), preexec_fn=capped).stdout
    )


def extended(logs, tmp_path, name, text):
    pool = shutil.copytree(logs / "start_refuses/pool", tmp_path / "pool")
    (pool / name).write_text(f"{(pool / name).read_text().rstrip()}\n{text}\n")
    return pool


def test_names_that_multiply(logs, tmp_path):
    chain = "".join(f"A{n} = {' && '.join([f'A{n + 1}'] * 1000)}\n" for n in range(12))
    pool = extended(logs, tmp_path, "slots.ads", f"{chain}A12 = true\nRequirements = A0")
    assert "1 cycle" in negotop("sim", pool, "--cycles", "1", preexec_fn=capped).stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "GROUP_NAMES = " + ",".join(".".join("a" * n) for n in range(1, 1200)),
            "nested more than 100 deep",
        ),
        (
            "GROUP_NAMES = a\nGROUP_QUOTA_a = 1e15\nGROUP_QUOTA_ROUND_ROBIN_RATE = 1",
            "over 100,000 steps",
        ),
        ("#" * 17_000_000, "larger than 16 MB"),
    ],
    ids=["deep groups", "small steps", "large file"],
)
def test_a_config(logs, tmp_path, text, message):
    assert message in failure(
        "sim", extended(logs, tmp_path, "config", text), "--cycles", "1", preexec_fn=capped
    )
