import pytest
from hypothesis import given
from hypothesis import strategies as st

from negotop.errors import NegotopError
from negotop.pool.config.settings import Config
from tests.damage import RANDOM, mangled
from tests.pool.config_samples import SAMPLES, read_by

TEXT = """\
# policy
BASE = 10
group_quota_bio = $(BASE) * 2
GROUP_NAMES = bio, \\
    chem
NEGOTIATOR_INTERVAL = 30
NEGOTIATOR.NEGOTIATOR_INTERVAL = $(MISSING:15)
RANK = 1
RANK = $(RANK) + 1
PREEMPTION_REQUIREMENTS @=end
  RemoteUserPrio >
    $INT(BASE)
@end
GROUP_ACCEPT_SURPLUS = Yes
"""


def config(text):
    return Config.parse(text, "config")


def test_values_are_as_the_negotiator_would_see_them():
    known = config(TEXT)
    assert known.number("GROUP_QUOTA_BIO") == 20
    assert known.names("GROUP_NAMES") == ["bio", "chem"]
    assert known.number("NEGOTIATOR_INTERVAL") == 15
    assert known.text("RANK") == "1 + 1"
    assert known.expression("PREEMPTION_REQUIREMENTS").split() == ["RemoteUserPrio", ">", "10"]
    assert known.flag("GROUP_ACCEPT_SURPLUS") is True
    assert known.number("PRIORITY_HALFLIFE") == 86400


@pytest.mark.parametrize(("text", "value"), SAMPLES)
def test_a_file_gives_what_condor_config_val_gives(text, value):
    assert read_by("NEGOTIATOR", text, config("CONDOR_VERSION = 25.14.1")) == value


@given(RANDOM)
def test_a_mangled_file_is_read_or_refused(random):
    text = mangled("\n".join(text for text, _ in random.sample(SAMPLES, 3)), random)
    assert isinstance(read_by("NEGOTIATOR", text, config("")), str | None)


def test_a_config_never_runs_a_command(tmp_path):
    mark = tmp_path / "ran"
    config(f"LOCAL_CONFIG_FILE = /bin/touch {mark} |").text("LOCAL_CONFIG_FILE")
    with pytest.raises(NegotopError, match=r"config:1: .* follows no directives"):
        config(f"include command : /bin/touch {mark}")
    assert not mark.exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nA = twelve", "config:2: A: `twelve` is not a number"),
        ("A = 12 # cores", "a # after a value is part of the value"),
        ("B = 12 # cores\nA = $INT(B)", "a # after a value is part of the value"),
        ("A = $INT()", "config:1: A: in a macro function"),
        ("A = 2\u00a0* 6", "a stray no-break space (U+00A0)"),
        ("A = 14 \u2013 2", "a stray en dash (U+2013)"),
        ("A = $(B)\nB = $(A)", "refer to each other"),
        ("A = $ENV(HOME)", "does not expand $ENV("),
        ("A @=end\n1", "config:1: A has no closing @end"),
        (
            "A = $(M0)\nM40 = x\n" + "".join(f"M{n} = $(M{n + 1})$(M{n + 1})\n" for n in range(40)),
            "grow past 1 MB",
        ),
        ("A = x\n" + "A = $(A)$(A)\n" * 40, "grows past 1 MB"),
    ],
    ids=range(11),
)
def test_mistakes_are_reported_by_line(text, message):
    with pytest.raises(NegotopError) as caught:
        config(text).number("A")
    assert message in str(caught.value)


@given(RANDOM, st.sampled_from([Config.text, Config.number, Config.flag, Config.expression]))
def test_a_mangled_config_is_read_or_refused_by_line(random, read):
    try:
        known = config(mangled(TEXT, random))
        for knob in known.settings:
            read(known, knob)
    except NegotopError as error:
        assert str(error).startswith("config:")
