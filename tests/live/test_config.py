"""The reader of config files, held against condor_config_val."""

import random

import pytest

from negotop.pool.config import knobs
from negotop.pool.config.settings import Config
from tests.lab import stories
from tests.pool.config_samples import SAMPLES, read_by
from tests.recorded import json_of, negotop

NAMES = ["A", "B", "Q_1", "Q_2", "HOUR", "CLAIM_WORKLIFE", "X"]


def real_value(pool, kind, text):
    """None if the tool refuses the file. The brackets tell that from an empty value."""
    (pool.work / "policy.config").write_text(f"{text}\nSHOWN = <$(X)>\n")
    printed = pool.run("sh", "-c", f"condor_config_val -subsystem {kind} SHOWN 2>&1", check=False)
    return printed[1:-2].strip() if printed.startswith("<") and printed.endswith(">\n") else None


def made_up_file(rng):
    """A name refers only to itself and to those before it, so that no two refer to each other."""

    def assignment():
        place = rng.randrange(len(NAMES))
        earlier = rng.choice(NAMES[: place + 1])
        forms = ["1", "2", "", f"$({earlier})", f"$({earlier}:7)", "$INT(6*7)", "\\\n 5"]
        value = " ".join(rng.choices(forms + ["$(Q_$(W))"] * (place > 3), k=rng.randint(0, 3)))
        name = rng.choice(["", "", "NEGOTIATOR.", "STARTD."]) + NAMES[place]
        if "." in name:  # another daemon would take its own name for an ordinary macro
            value = value.replace(f"$({NAMES[place]}", "$(W")
        return rng.choice([f"{name} = {value}", f"{name} @=end\n# note\n{value}\n@end"])

    def branch():
        tests = ["$(IsNegotiator)", "! $(IsStartd)", "version > 24.0"]
        tests.append(f"defined {rng.choice(NAMES)}")
        first, second = rng.sample(tests, 2)
        return f"if {first}\n{assignment()}\nelif {second}\n{assignment()}\nendif"

    lines = (rng.choice([assignment, assignment, branch])() for _ in range(10))
    return "\n".join([f"W = {rng.choice('12')}", *lines, "X = $(X) $(A) $(Q_2) $(CLAIM_WORKLIFE)"])


@pytest.mark.parametrize("kind", ["NEGOTIATOR", "SCHEDD", "STARTD"])
def test_files_give_what_condor_config_val_gives(pool, kind):
    pool.configure({})
    dump = Config.parse(pool.run("condor_config_val", "-dump"), "dump")
    built_in = [f"X = $({name})" for name in (*knobs.BUILT_IN_MACROS, *knobs.KIND_TESTS)]
    made_up = [made_up_file(random.Random(seed)) for seed in range(150)]
    for text in (*(text for text, _ in SAMPLES), *built_in, *made_up):
        real = real_value(pool, kind, text)
        for base in (dump, Config().changed({"CONDOR_VERSION": dump.text("CONDOR_VERSION")}, "")):
            ours = read_by(kind, text, base)
            assert (ours and ours.split()) == (real and real.split()), text


def test_a_macro_from_another_of_the_sites_files(pool, tmp_path):
    stories.start(pool, stories.STORIES["claim_reuse"], {"SITE_INTERVAL": "7 * $(MINUTE)"})
    file, saved = tmp_path / "50.conf", tmp_path / "saved"
    file.write_text("if defined SITE_INTERVAL\nNEGOTIATOR_INTERVAL = $(SITE_INTERVAL)\nendif\n")
    first, second = json_of("sim", "127.0.0.1:9618", "--cycles", 2, "--config", file)
    assert int(second["start"][14:16]) == (int(first["start"][14:16]) + 7) % 60

    negotop("snapshot", saved)
    assert "7 * 60" not in (saved / "config").read_text()
    done = negotop("sim", saved, "--cycles", 1, "--config", file)
    assert done.returncode == 1 and "cannot know the value of $(SITE_INTERVAL)" in done.stderr
