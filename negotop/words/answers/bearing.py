"""Which of the remarks on a pool bear on an answer."""

from collections.abc import Collection, Iterable, Sequence

from negotop.model.answers import Answer
from negotop.model.causes import Cause, Gate
from negotop.model.codes import Basis
from negotop.pool.notes import Note, Topic
from negotop.pool.state import Pool


def bearing_on(
    answers: Sequence[Answer], schedds: Collection[str], remarks: Iterable[str], pool: Pool
) -> list[str]:
    """`schedds` are those that have, or may have, the jobs that the answers are about."""
    notes = {note.text: note for note in pool.notes}
    return [
        remark
        for remark in remarks
        if any(_bears(notes.get(remark), answer, schedds) for answer in answers)
    ]


def _bears(note: Note | None, answer: Answer, schedds: Collection[str]) -> bool:
    """A remark with no note is about what negotop assumed in judging jobs and machines."""
    gates = _gates_of(answer)
    is_judged = any(gate is not Gate.QUEUE for gate in gates)
    if not note:
        return is_judged
    is_its_own = not note.schedds or any(name in schedds for name in note.schedds)
    # Submitter ads always lag a little, and few clients may read the users' limits.
    is_about_shares = answer.basis is Basis.SIMULATED or max(gates) >= Gate.LOG
    match note.topic:
        case Topic.SILENT_SCHEDD | Topic.QUEUE_CUT_SHORT:
            return is_its_own
        case Topic.SCHEDDS_KNOBS:
            return is_its_own and is_judged
        case Topic.USERS_LIMITS | Topic.JOB_COUNTS:
            return is_its_own and is_about_shares
        case Topic.PRIORITIES:
            return max(gates) > Gate.MACHINES
        case Topic.NEGOTIATOR_DOWN:
            return is_judged


def _gates_of(answer: Answer) -> set[Gate]:
    """What is said of a machine's idle cores rests on the order of all the jobs."""
    if answer.clusters == ():  # the caller has no jobs
        return {Gate.QUEUE}
    causes = [answer.cause, *(answer.jobs or ())]
    return {cause.gate if isinstance(cause, Cause) else Gate.ORDER for cause in causes}
