"""Turns text, however it was cut up or mangled, into one whole log message per line.

Rotation can split a message over two files. Mail wraps lines, quotes them or runs them together.
"""

import re
from collections import Counter
from itertools import pairwise

from negotop import limits
from negotop.errors import NegotopError
from negotop.log import header
from negotop.log.secrets import mask_ad_dumps, mask_claims
from negotop.log.wrappers import Unwrapper

_LONGEST_HEADER = 120
_HEADER = re.compile(header.HEADER)
_DATED = re.compile(header.DATED)
_EPOCH = re.compile(header.EPOCH)
_UNDATED = re.compile(header.UNDATED)
_QUOTING = re.compile(r"(?m)^(?:[ \t]*[>|])+ ?")
_PADDED_STAMP = re.compile(r"(?:\d\d/\d\d/\d\d|\d{4}-\d\d-\d\d) \d\d:\d\d:\d\d ")
_STAMP_REMAINS = re.compile(r"(?:[\d/-]* )?[\d:]*:\d\d ")
_AD_LINE = re.compile(r"\w+ = ")
# Few logs need it, so it is compiled only then.
_ROTATION = (
    rf"(?m)(?:^ ?{header.HEADER}|^|(?={header.DATED}|{header.EPOCH}){header.HEADER})"
    r"(?:MaxLog = \d+[^\n]{0,60}?length = \d+|Saving log file to \"[^\"\n]*\""
    r"|Now in new log file \S+)\n"
)
_LONE_DATE = re.compile(r"(?m)(?<![^\s])(\d{1,4}[-/]\d\d?(?:[-/]\d{1,4})?) *\n(?=\d\d:\d\d:\d\d)")


class Lines:
    """Feed it text; it returns the finished messages, each led by a newline and with secrets
    masked.
    """

    def __init__(self) -> None:
        self._unfinished = ""
        self._held = ""  # the last message, which the next line may yet continue
        self._stamp: re.Pattern[str] | None = None
        self._unwrapper = Unwrapper()

    def feed(self, text: str) -> str:
        text = self._unfinished + text
        whole = text.rfind("\n") + 1
        block, self._unfinished = text[:whole], text[whole:]
        block = self._unwrapper.unwrap(block)
        if " log file " in block or "MaxLog = " in block[-200:]:
            block = re.sub(_ROTATION, "", block)
            whole = block.rfind("\n") + 1
            block, self._unfinished = block[:whole], block[whole:] + self._unfinished
        if max(len(self._unfinished), len(self._held)) > limits.LINE:
            raise NegotopError(
                f"a line is longer than {limits.LINE // limits.MB} MB, so this is no HTCondor log"
            )
        if not block:
            return ""
        block = self._held + block
        cut = self._last_message(block)
        self._held = block[cut:]
        return self._tidy(block[:cut])

    def idle(self) -> str:
        """Nothing more has been written for now, so the last whole line is a whole message."""
        block, self._held = self._held, ""
        stamps = [stamp.start() for stamp in _DATED.finditer(self._unfinished)]
        if len(stamps) > 2:  # a flattened paste, which may never get its newline
            block, self._unfinished = (
                f"{block}{self._unfinished[: stamps[-1]]}\n",
                self._unfinished[stamps[-1] :],
            )
        return self._tidy(block)

    def finish(self) -> str:
        return self.feed("\n" if self._unfinished else "") + self.idle()

    def _last_message(self, block: str) -> int:
        end = len(block) - 1
        for _ in range(50):
            start = block.rfind("\n", 0, end) + 1
            if _HEADER.match(block, start) and not _UNDATED.match(block[start:end].lstrip("> ")):
                return start
            if start == 0:
                return 0
            end = start - 1
        return end + 1

    def _tidy(self, block: str) -> str:
        if not block:
            return ""
        if _is_clean(block):
            self._stamp = _DATED
            messages = "\n" + block[:-1]
            if "]: " in messages[:_LONGEST_HEADER]:  # syslog gives a dumped ad's lines stamps too
                messages = mask_ad_dumps(messages)
            return mask_claims(messages)
        if not self._stamp:
            block = _without_cut_stamp(block)
        # Once before mending, which would cut a value at a date, and once for values that were
        # wrapped.
        return mask_ad_dumps(mask_claims(self._mend(mask_ad_dumps(block))))

    def _mend(self, block: str) -> str:
        block = _QUOTING.sub(
            "", block.replace("\xa0", " ").replace("\t", " ").replace("\ufeff", "")
        )
        lines = _LONE_DATE.sub(r"\1 ", block).split("\n")
        width = _hard_wrap_width(lines)
        pieces = []
        previous = ""
        for line in lines:
            if len(previous) == width and not _HEADER.match(line):
                pieces.append(line)
            elif line.strip():
                pieces.append(self._place(line.strip(), continues=bool(pieces)))
            previous = line
        return "".join(pieces)

    def _place(self, line: str, continues: bool) -> str:
        """The line with what sets it off from the one before: a newline, or a space if it only goes
        on.
        """
        found = _HEADER.match(line)
        if found or not self._stamp:
            opening = line[: found.end()] if found else line
            forms = (_DATED, _EPOCH, _UNDATED) if found else (_DATED,)
            self._stamp = next((form for form in forms if form.search(opening)), self._stamp)
        if not self._stamp:
            return "\n" + line
        first = self._stamp.search(line)
        # Two words or more before a stamp are the end of the message before, not part of a custom
        # header.
        leads = found and (
            self._stamp is not _DATED or not first or not _is_prose(line[: first.start()])
        )
        stamps = self._stamp.finditer(line, found.end() if found and leads else 0)
        cuts = [
            0,
            *(s.start() for s in stamps if not line.endswith("touched ", 0, s.start())),
            len(line),
        ]
        text = "\n".join(line[start:end].rstrip() for start, end in pairwise(cuts))
        return ("\n" if leads or not continues or _AD_LINE.match(line) else " ") + text


def _without_cut_stamp(block: str) -> str:
    """`tail -c` may begin inside a stamp, whose remains would be read as another date."""
    first, _, rest = block.partition("\n")
    whole = _PADDED_STAMP.match(rest)
    remains = _STAMP_REMAINS.match(first)
    is_cut = whole and remains and remains.end() < whole.end()
    return rest if is_cut else block


def _is_prose(text: str) -> bool:
    """Whether what precedes a stamp is the tail of a message, and not a weekday, a bracket or
    grep's prefix.
    """
    return not re.fullmatch(
        r"(?:\S*Log\S*[:-]|\d+[:-])? *[\[(]?(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?", text
    )


def _is_clean(block: str) -> bool:
    """The usual case, told quickly: one date opens every line and is nowhere else."""
    if not _DATED.match(block) or "\xa0" in block:
        return False
    date = block[: block.index(":") - 2]
    return block.count("\n") == block.count(date) == block.count("\n" + date) + 1


def _hard_wrap_width(lines: list[str]) -> int | None:
    """The column at which a terminal broke every long line, even inside a word."""
    continued = [len(line) for line, after in pairwise(lines) if after and not _HEADER.match(after)]
    for width, times in Counter(continued).most_common(1):
        if width >= 60 and times >= max(3, 0.8 * len(continued)):
            return width
    return None
