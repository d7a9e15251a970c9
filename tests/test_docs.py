"""The manual's commands are run, and its examples are what the code says."""

import re
import shlex
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest
from msgspec.structs import astuple

from negotop import cli
from negotop.cli import parse
from negotop.diagnose.findings.cycle_rules import exited
from negotop.inputs.setups import scenario_names
from negotop.model.causes import CAUSES, Cause, Got, Trait
from negotop.model.changes import ChangeKind
from negotop.model.codes import Code, Idle, Verdict
from negotop.pool.config import knobs
from tests.diagnose.test_rules import SPLINTERED
from tests.diagnose.test_symptoms import over_requesting
from tests.engine.pools import play
from tests.recorded import json_of, negotop, read, unpack
from tests.service.serving import serving
from tests.sim.running import config, jobs, machines, setup_of
from tests.sim.saving import save
from tests.terminal import terminal

TOP = Path(__file__).parent.parent
AGE = r",\s[\w.\s]+\sago(?=\.)"
DAYS = {"RETIREMENT": "preempt-1", "MATLAB": "scarce-1", "why 13.5": "scarce-1"}
SMALL = (
    config(MATLAB_LIMIT=2)
    + machines("cpus = 4")
    + jobs("bob", 12, "runtime = '10m'\nattributes = { ConcurrencyLimits = '\"matlab\"' }")
)
PAGES = {
    page.name: page.read_text("utf-8")
    for page in [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
}


def blocks(kind):
    return [
        block
        for text in PAGES.values()
        for block in re.findall(rf"(?ms)^```{kind}\n(.*?)^```", text)
    ]


COMMANDS = sorted(
    {line.partition(" #")[0].strip() for block in blocks("sh") for line in block.splitlines()}
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    setup = setup_of(SMALL)
    an_hour_ago = replace(setup.pool, now=int(time.time()) - 3600)
    return save(replace(setup, pool=an_hour_ago), 40, tmp_path_factory.mktemp("saved") / "saved")


@pytest.fixture
def desk(logs, cases, saved, tmp_path, monkeypatch):
    """A folder with the files that the manual names."""
    shutil.copytree(logs / "busy_default", tmp_path, dirs_exist_ok=True)
    shutil.copytree(cases / "groups-1/pool", tmp_path / "pool")
    shutil.copy(logs / "cycle_delay/NegotiatorLog", tmp_path / "NegotiatorLog.old")
    shutil.copy(logs / "claim_reuse/EventLog", tmp_path)
    shutil.copytree(saved, tmp_path / "saved")
    shutil.copy(saved / "history.ads", tmp_path / "history")
    (tmp_path / "50-policy.conf").write_text("use ROLE : CentralManager\nMATLAB_LIMIT = 12\n")
    (tmp_path / "scenario.toml").write_text(blocks("toml")[0])
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command(desk, command):
    program, *words = shlex.split(command.rpartition("|")[2])
    if program == "make":
        assert f"\n{words[0]}:" in (TOP / "Makefile").read_text()
        return
    _, options = parse(words)
    if "example.org" in command or words[:1] == ["snapshot"]:
        # These need a host, so tests/live and tests/inputs run their like. Here each word must
        # land.
        taken = [
            item
            for value in astuple(options)
            for item in (value if isinstance(value, list) else [value])
        ]
        given = [word for word in words if word not in cli.COMMANDS and not word.startswith("--")]
        assert set(given) <= set(map(str, taken)) and given
        return
    if "night.negotop" in getattr(options, "inputs", ()):
        negotop("report", "NegotiatorLog", "--record", "night.negotop")
    if words[:1] == ["serve"]:
        with serving("NegotiatorLog", *words[1:]) as service:
            assert service.shows("ready", 1)["part_up recording"] == 1
        return
    if words[:1] == ["check"]:
        done = negotop(*words)
        assert done.stdout.startswith("NEGOTOP CRITICAL" if words[1:] else "NEGOTOP UNKNOWN")
        return
    is_compared = words[:1] == ["sim"] and options.changes and (options.since or options.until)
    if (
        words[:1] in (["report"], ["why"], ["when"], ["usage"])
        or is_compared
        or "--cycles" in words
    ):
        done = negotop(*words)
        assert done.returncode == 0 and done.stdout
        has_notes_apart = "--csv" in words or (words[0] == "when" and "--json" in words)
        assert not done.stderr or has_notes_apart
        return
    with terminal(*words) as screen:
        screen.sees("whole pool")
        screen.type("q")
        assert screen.status() == 0


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.partition("\n")[0])
def test_a_transcript(logs, days, incident, block):
    command, _, output = block.partition("\n")
    day = next((name for knob, name in DAYS.items() if knob in command), "defrag-1")
    folder = days / day if "hour-0" in command else logs / "oversubscribed"
    words = shlex.split(command.partition(" | ")[0])[2:]
    said = negotop(*words, cwd=incident if "pool.negotop" in words else folder).stdout
    if " | head" in command:
        said = "\n".join(said.splitlines()[: int(command.rpartition("-")[2])])
    assert re.sub(AGE, "", said).split() == re.sub(AGE, "", output).split()


def test_the_commands_in_the_table_of_tasks_can_be_typed():
    table = PAGES["README.md"].partition("## Tasks")[2].partition("## What if")[0]
    commands = re.findall(r"`negotop ([^`]+)`", table)
    assert len(commands) > 5 and all(parse(shlex.split(each)) for each in commands)


def test_the_health_line_is_the_screenshots():
    picture = (TOP / "screenshots/dashboard.svg").read_text("utf-8").replace("&#160;", " ")
    assert blocks("text")[0].removeprefix("✔ ").partition("  ")[0] in picture


def test_every_finding_has_a_real_example(logs, cases, sites, field, days, incident, tmp_path):
    large = unpack(TOP / "benchmarks/data/large.tar.xz", tmp_path) / "large"
    said = {}
    for folder in [
        *logs.iterdir(),
        large,
        *(field / name for name in ("claims_never_return", "machines_lost")),
        *(cases / f"{n}-1" for n in ("static", "concurrency", "floors", "requirements")),
    ]:
        extras = [
            word
            for flag, name in (("--pool", "pool"), ("--events", "EventLog"))
            if (folder / name).exists()
            for word in (flag, name)
        ]
        rotated = folder.glob("NegotiatorLog.2*")
        for cycle in json_of("report", "NegotiatorLog", *rotated, *extras, cwd=folder):
            for finding in cycle["findings"]:
                said.setdefault(finding["code"], []).append(finding["text"])
    sites_run = ("no_machines", "twenty_that_fit_nowhere", "cool_down", "submitter_constraint")
    for pool in [
        *(sites / f"{site}-1/pool" for site in sites_run),
        *(field / f"{name}/pool" for name in ("broken_slot", "offline_slots")),
        days / "defrag-1/hour-04",
    ]:
        for finding in json_of("sim", pool)[0]["findings"]:
            said.setdefault(finding["code"], []).append(finding["text"])
    for cycle in json_of("report", incident / "pool.negotop"):
        for finding in cycle["findings"]:
            said.setdefault(finding["code"], []).append(finding["text"])
    said["over-requesting"] = [each.text for each in over_requesting(days, 700)]
    [split] = play(SPLINTERED)
    said["many-autoclusters"] = [each.text for each in split.findings]
    said["negotiator-down"] = [
        exited(read((logs / "oversubscribed/NegotiatorLog").read_text())[-1]).text
    ]
    findings = PAGES["findings.md"].partition("## Changes")[0].replace("\\", "")
    examples = dict(re.findall(r"(?m)^\| `([a-z-]+)`(?: †)? \| .*? \| (.*) \|$", findings))
    assert examples.keys() == said.keys()
    assert [
        code
        for code, example in examples.items()
        if not any(t.startswith(example) for t in said[code])
    ] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("findings.md", Code),
        ("findings.md", ChangeKind),
        ("tickets.md", Idle),
        ("causes.md", Verdict),
        ("scenarios.md", scenario_names()),
        ("engine.md", knobs.ALL_UNMODELLED),
    ],
    ids=["findings", "changes", "cores", "machines", "scenarios", "unmodelled knobs"],
)
def test_lists_are_complete(page, names):
    assert [name for name in names if f"`{name}`" not in PAGES[page]] == []


def test_the_manual_defines_each_cause_once_from_the_table():
    rows = [
        f"| `{cause}` | {row.label}{' †' * cause.has(Trait.LASTING)} | {row.meaning} |"
        for cause, row in CAUSES.items()
    ]
    table = PAGES["causes.md"].partition("## What a submitter got")[0]
    assert re.findall(r"(?m)^\| `.*", table) == rows
    assert list(CAUSES) == sorted(Cause, key=lambda cause: cause.gate)
    assert [got for got in Got if f"| `{got}` | {got.label} |" not in PAGES["causes.md"]] == []


def test_every_json_key_is_described(logs):
    [cycle] = json_of("report", logs / "oversubscribed/NegotiatorLog")
    keys = {
        *cycle,
        *(key for value in cycle.values() if value and isinstance(value, list) for key in value[0]),
    }
    assert [key for key in keys if f"`{key}`" not in PAGES["formats.md"]] == []


def test_links_lead_somewhere():
    for name, text in PAGES.items():
        folder = TOP if name == "README.md" else TOP / "docs"
        assert [
            link for link in re.findall(r"\]\(([^)#]+)", text) if not (folder / link).exists()
        ] == []
        for page, anchor in re.findall(r"\]\((?:[./\w]*/)?([^)#/]*)#([^)]+)", text):
            titles = re.findall(r"(?m)^#+ (.*)", PAGES[page or name])
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_files_that_the_architecture_names_exist():
    names = re.findall(r"`((?:[a-z]+/)+[a-z_*0-9]+\.py)`", PAGES["architecture.md"])
    homes = (TOP, TOP / "negotop")
    assert names and [name for name in names if not any(any(h.glob(name)) for h in homes)] == []
