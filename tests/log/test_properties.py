from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from negotop.diagnose.summary import Summariser
from negotop.log.header import Calendar
from negotop.log.reader import Reader
from negotop.output.jsonlines import to_json
from negotop.output.report import report_lines
from negotop.pipeline.explaining import explain_stored
from negotop.store.recording import pack
from negotop.store.scratch import Scratch
from tests.damage import RANDOM, cut_up, mangled
from tests.recorded import WRITTEN, as_json, cycle_texts, decisions, explained, read

STORIES = st.sampled_from(
    ["busy_default", "oversubscribed", "time_limit", "schedd_error", "header_epoch"]
)


def opening(logs, name):
    return "".join(cycle_texts((logs / name / "NegotiatorLog").read_text())[:4])


@given(STORIES, RANDOM)
def test_any_split_into_chunks_gives_the_same_cycles(logs, name, random):
    text = opening(logs, name)
    assert as_json(read(*cut_up(text, random))) == as_json(read(text))


@given(STORIES, RANDOM)
def test_pauses_of_the_writer_change_nothing(logs, name, random):
    text, reader = opening(logs, name), Reader(Calendar(WRITTEN))
    cycles = [
        cycle for piece in cut_up(text, random) for cycle in reader.feed(piece) + reader.idle()
    ]
    assert decisions(cycles + reader.finish()) == decisions(read(text))


@given(STORIES, RANDOM)
def test_a_mangled_log_is_read_explained_stored_and_printed(logs, name, random):
    cycles, summariser = explained(read(mangled(opening(logs, name), random))), Summariser()
    with closing(Scratch()) as store:
        store.append(list(map(pack, cycles)))
        for position, each in enumerate(cycles):
            assert to_json(explain_stored(store, position)) == to_json(each)
            summariser.add(each)
    assert all(line.isprintable() or "\xa0" in line for line in report_lines(summariser.summary()))
