"""Takes off what journald, containers and `grep --color` put around a log's lines."""

import re

import msgspec

_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_ISO = rf"\d{{4}}-\d\d-\d\dT{_TIME}(?:Z|[+-]\d\d:?\d\d)"
_SYSLOG_TIME = (
    rf"(?:{_ISO}|\w{{3}} +\d\d? {_TIME}|\w{{3}} \d{{4}}-\d\d-\d\d {_TIME} \S+"
    r"|\[ *\d+\.\d+\]|\d{10}\.\d+)"
)
_JOURNAL = rf"{_SYSLOG_TIME} [\w.-]+ [\w./-]+(?:\[\d+\])?: ?"
_NAMED = r"(?:[\w.-]+ +\| |\[pod/\S+\] )"  # by docker compose, or by kubectl --prefix
_STAMPED = rf"{_ISO}(?: std(?:out|err) [FP])? "
_WRAPPER = rf"(?:{_JOURNAL}|{_NAMED}?{_STAMPED}|{_NAMED})"
_OWN_STAMP = rf" ?(?:\d{{1,4}}[-/.]\d\d?(?:[-/.]\d{{1,4}})?[ T]{_TIME}|[12]\d{{9}}(?:\.\d+)? )"
_WRAPPED = re.compile(rf"(?m)^{_WRAPPER}(?={_OWN_STAMP})")
_ANY_WRAPPER = re.compile(rf"(?m)^{_WRAPPER}")
_JSON_LINE = re.compile(r'(?m)^\{ ?".*\n')
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_COLOURED_LINE = re.compile(r"(?m)^(?=.*\x1b\[0*m).*")
_SAMPLE = 4096


class _JsonLine(msgspec.Struct):
    log: str = ""  # Docker's
    message: str | None = msgspec.field(default=None, name="MESSAGE")  # journald's


class Unwrapper:
    """A syslog stamp with none of HTCondor's after it is the line's only time, and so stays."""

    def __init__(self) -> None:
        self._wrapped = False

    def unwrap(self, lines: str) -> str:
        if "\x1b" in lines:
            lines = without_colour(lines)
        if _JSON_LINE.match(lines):
            lines = _JSON_LINE.sub(_from_json, lines)
        self._wrapped = self._wrapped or _WRAPPED.search(lines, 0, _SAMPLE) is not None
        return _ANY_WRAPPER.sub("", lines) if self._wrapped else lines


def without_colour(lines: str) -> str:
    return _COLOURED_LINE.sub(lambda line: _COLOUR.sub("", line[0]), lines)


def _from_json(line: re.Match[str]) -> str:
    try:
        record = msgspec.json.decode(line[0], type=_JsonLine)
    except msgspec.DecodeError:  # cut short
        return ""
    return record.log if record.message is None else f"{record.message}\n"
