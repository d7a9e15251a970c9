"""Evaluates an expression for one job in every slot at once, from its parts upward.

A part is remembered by the attributes of the job that it really read, so a branch that no slot
takes costs nothing, whatever it names.
"""

from dataclasses import dataclass, field

from negotop.classad import syntax
from negotop.classad.classads import Ad, Circular
from negotop.match.clauses import Clauses
from negotop.match.columns import CLOCK, Columns
from negotop.match.memo import Memo, forget
from negotop.match.operators import as_literals, combined, folded
from negotop.match.questions import Question, Questions, Side, searched_for
from negotop.match.values import FALSE, TRUE, UNDEFINED, Gap, Values, add, add_all, as_literal

_DEEPEST = 60
_ANSWERS_KEPT = 128  # of each part
_CHAINS = {"and": ("&&", FALSE), "or": ("||", TRUE)}  # each with the value that ends it
# The library says which part a first value leads to, by giving one of these strings.
_SECOND, _THIRD = '"negotop: second"', '"negotop: third"'
_CHOICES = {
    "if": f"ifThenElse({{}}, {_SECOND}, {_THIRD})",
    "?": f"({{}}) ? {_SECOND} : {_THIRD}",
    "?:": f"({{}}) ?: {_SECOND}",
}


@dataclass(slots=True)
class Asker:
    job: Ad
    depth: int = 0
    read: set[str] = field(default_factory=set)  # the names that have been looked up in the job
    seen: set[str] = field(default_factory=set)  # the same in the slots, and the clock


class Expressions:
    def __init__(self, columns: Columns, questions: Questions, clauses: Clauses) -> None:
        self._columns = columns
        self._questions = questions
        self._clauses = clauses
        self._everyone = columns.everyone
        self._memos: tuple[dict[str, Memo[Values]], ...] = ({}, {})
        self._is_circular: dict[Question, bool] = {}

    def texts(self) -> set[str]:
        """Of all that has been evaluated so far."""
        return set().union(*self._memos)

    def forget(self, changed: set[str]) -> None:
        for memos in self._memos:
            forget(memos.values(), changed)

    def values(self, text: str, side: Side, asker: Asker, needed: int) -> Values:
        """Slots that are not `needed` may be left unasked. The result must not be changed."""
        literal = as_literal(text)
        if literal:
            return {literal: self._everyone}
        reference = syntax.as_reference(text)
        literal = reference and _found_in_the_job(reference, side, asker)
        if literal:
            return {literal: self._everyone}
        memo = self._memos[side].get(text)
        if memo is None:
            memo = self._memos[side][text] = Memo(_ANSWERS_KEPT)
        values = memo.answers.get(memo.key_of(asker.job))
        if values is None or (needed and values.get(Gap.UNASKED, 0) & needed):
            inner = Asker(asker.job, asker.depth + 1)
            values = self.afresh(text, side, inner, needed)
            memo.put(asker.job, inner.read, inner.seen, values)
        asker.read |= memo.names
        asker.seen |= memo.seen
        return values

    def afresh(self, text: str, side: Side, asker: Asker, needed: int) -> Values:
        """As `values`, for a caller that remembers the answer itself. Its parts are remembered."""
        values = self._from_parts(text, side, asker, needed)
        if Gap.OPAQUE in values:
            return self._judged_where_opaque(values, text, side, asker, needed)
        return values

    def _from_parts(self, text: str, side: Side, asker: Asker, needed: int) -> Values:
        reference = syntax.as_reference(text)
        kind, parts = syntax.shape(text)
        if asker.depth > _DEEPEST:
            return {Gap.OPAQUE: self._everyone}
        if reference:
            return self._named(reference, side, asker, needed)
        if kind in ("atom", "name"):
            return {Gap.OPAQUE: self._everyone}
        first = self.values(parts[0], side, asker, needed)
        if kind == "not":
            return _negated(first)
        if kind in _CHAINS:
            return self._chained(first, kind, parts[1:], side, asker, needed)
        if kind in _CHOICES:
            return self._chosen(first, kind, parts[1:], side, asker, needed)
        return combined(kind, first, self.values(parts[1], side, asker, needed))

    def _named(self, reference: syntax.Reference, side: Side, asker: Asker, needed: int) -> Values:
        scope, name = reference
        if name == CLOCK:
            asker.seen.add(CLOCK)
            return {str(self._columns.now): self._everyone}
        values: Values = {}
        lacking = self._everyone
        for home in searched_for(scope, side):
            if home is Side.SLOT:
                asker.seen.add(name)
                literals, expressions, lacking = self._columns.sorted_out(name)
                values = dict(literals)
            else:
                asker.read.add(name)
                expressions = {asker.job[name]: lacking} if name in asker.job else {}
                lacking = 0 if expressions else lacking
            for text, slots in expressions.items():
                add_all(values, self.values(text, home, asker, needed & slots), slots)
            if not lacking:
                break
        add(values, UNDEFINED, lacking)
        return values

    def _chained(
        self,
        values: Values,
        kind: str,
        rest: tuple[str, ...],
        side: Side,
        asker: Asker,
        needed: int,
    ) -> Values:
        operator, final = _CHAINS[kind]
        ended = 0
        for part in rest:
            ended |= values.get(final, 0)
            values = {piece: slots for piece, slots in values.items() if piece != final}
            if not values:
                break
            following = self.values(part, side, asker, needed ^ (needed & ended))
            values = combined(operator, values, following)
        add(values, final, ended)
        return values

    def _chosen(
        self, first: Values, kind: str, rest: tuple[str, ...], side: Side, asker: Asker, needed: int
    ) -> Values:
        values: Values = {}
        for literal, slots in as_literals(first).items():
            outcome = (
                literal if isinstance(literal, Gap) else folded(_CHOICES[kind].format(literal))
            )
            add(values, outcome, slots)
        branches = [values.pop(_SECOND, 0), values.pop(_THIRD, 0)]
        for part, slots in zip(rest, branches, strict=False):
            if slots:
                add_all(values, self.values(part, side, asker, needed & slots), slots)
        return values

    def _judged_where_opaque(
        self, values: Values, text: str, side: Side, asker: Asker, needed: int
    ) -> Values:
        question = self._questions.about(text, side, asker.job)
        if question not in self._is_circular:
            self._is_circular[question] = self._questions.is_circular(question)
        if self._is_circular[question]:
            raise Circular
        asker.read.update(question.job)
        asker.seen |= self._clauses.seen_by(question)
        opaque = values.pop(Gap.OPAQUE)
        add_all(values, self._clauses.values(question, needed & opaque), opaque)
        return values


def _found_in_the_job(reference: syntax.Reference, side: Side, asker: Asker) -> str | None:
    """A literal that is found there first. Those vary too much to be worth remembering."""
    scope, name = reference
    is_the_jobs = (scope == "target") == (side is Side.SLOT)
    if not is_the_jobs or name == CLOCK or name not in asker.job:
        return None
    asker.read.add(name)
    return as_literal(asker.job[name])


def _negated(values: Values) -> Values:
    negated: Values = {}
    for literal, slots in as_literals(values).items():
        add(negated, literal if isinstance(literal, Gap) else folded(f"!({literal})"), slots)
    return negated
