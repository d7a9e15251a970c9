"""Which attributes of a job, and of the slots, an expression can see."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from graphlib import CycleError, TopologicalSorter

from negotop.classad import syntax
from negotop.classad.classads import Ad
from negotop.match.columns import Columns


class Side(IntEnum):
    """Whose expression it is: which ad is MY."""

    JOB = 0
    SLOT = 1


def searched_for(scope: str | None, side: Side) -> tuple[Side, ...]:
    """The ads in which a name of that side's expression is looked up, in turn."""
    other = Side.JOB if side is Side.SLOT else Side.SLOT
    if scope is None:
        return side, other
    return (side,) if scope == "my" else (other,)


@dataclass(slots=True, eq=False)
class Question:
    """An expression together with the job attributes that it can see.

    Jobs that agree on those share it. Which attributes matter depends on the values of the first
    ones, so questions form a tree: one that still has names to `ask` leads, by their values, to the
    next.
    """

    text: str
    side: Side
    job: dict[str, str | None]
    slot_names: set[str]
    ask: tuple[str, ...] = ()
    bare: tuple[str, ...] = ()  # names that fall to the slot if the job lacks them
    next: dict[tuple[str | None, ...], "Question"] = field(default_factory=dict)

    @property
    def attributes(self) -> Ad:
        """Those that the job has."""
        return {name: text for name, text in self.job.items() if text is not None}


_Pending = list[tuple[Side, syntax.Reference]]


class Questions:
    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._roots: tuple[dict[str, Question], dict[str, Question]] = ({}, {})
        self._job_expressions: set[str] = set()

    def about(self, text: str, side: Side, job: Ad) -> Question:
        question = self._roots[side].get(text) or self._root(text, side)
        while ask := question.ask:
            values = (job.get(ask[0]),) if len(ask) == 1 else tuple(map(job.get, ask))
            question = question.next.get(values) or self._branch(question, values)
        return question

    def expressions(self) -> set[str]:
        """The text of everything that has been asked about so far."""
        return set(self._columns.followed()).union(self._job_expressions, *self._roots)

    def is_circular(self, question: Question) -> bool:
        """Whether an attribute that it can see may lead back to itself."""
        columns = self._columns
        graph = {}
        for name in question.slot_names:
            graph[Side.SLOT, name] = _homes(Side.SLOT, columns.references_of(name))
        for name, text in question.attributes.items():
            graph[Side.JOB, name] = _homes(Side.JOB, syntax.references_in([text]))
        if not any(graph.values()):
            return False
        try:
            TopologicalSorter(graph).prepare()
        except CycleError:
            return True
        return False

    def _root(self, text: str, side: Side) -> Question:
        question = self._roots[side][text] = Question(text, side, {}, set())
        self._follow(question, [(side, reference) for reference in syntax.references(text)])
        return question

    def _branch(self, parent: Question, values: tuple[str | None, ...]) -> Question:
        answers = dict(zip(parent.ask, values, strict=True))
        question = Question(parent.text, parent.side, parent.job | answers, set(parent.slot_names))
        parent.next[values] = question
        texts = list(filter(None, values))
        self._job_expressions.update(texts)
        references = [each for text in texts for each in syntax.references(text)]
        references += [
            syntax.Reference("target", name) for name in parent.bare if not answers[name]
        ]
        self._follow(question, [(Side.JOB, reference) for reference in references])
        return question

    def _follow(self, question: Question, pending: _Pending) -> None:
        """Follow references through the slots as far as they go, noting the names to ask a job."""
        texts_of = self._columns.texts_of
        ask: dict[str, None] = {}
        while pending:
            side, (scope, name) = pending.pop()
            in_slot = (side is Side.SLOT) != (scope == "target")
            if not in_slot or (scope is None and None in texts_of(name)):
                if name not in question.job:
                    ask[name] = None
                    if scope is None and side is Side.JOB:
                        question.bare += (name,)
                elif scope is None and question.job[name] is None:
                    in_slot = True
            if in_slot and name not in question.slot_names and texts_of(name) != {None}:
                question.slot_names.add(name)
                pending += [(Side.SLOT, each) for each in self._columns.references_of(name)]
        question.ask = tuple(ask)


def _homes(side: Side, references: Iterable[syntax.Reference]) -> list[tuple[Side, str]]:
    return [(home, name) for scope, name in references for home in searched_for(scope, side)]
