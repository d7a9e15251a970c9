"""Config files, each with what condor_config_val 25.14.1 gives for X in the negotiator.

None is a file that it refuses. tests/live/test_config.py holds these against the real tool.
"""

from negotop.errors import NegotopError
from negotop.pool.config.directives import ConfigFile


def either(condition, before=""):
    return f"{before}\nif {condition}\nX = yes\nelse\nX = no\nendif"


SAMPLES = [
    ("X = 2 * $(HOUR) + $(minute)", "2 * 3600 + 60"),
    ("X = $(StateTimer) > $(MaxVacateTime)", "(time() - EnteredCurrentState) > 10 * 60"),
    ("MINUTE = 1\nX = $(MaxVacateTime)", "10 * 1"),
    ("X = $(SUBSYSTEM) $(IsNegotiator) $(IsStartd) $(IsTool)", "NEGOTIATOR true false false"),
    ("X = [$(CLAIM_WORKLIFE)] [$(ALLOW_PSLOT_PREEMPTION)] [$(U)]", "[1200] [] []"),
    ("X = $(X:3)", "3"),
    ("X = 1\nX = $(X:3) + $(x)", "1 + 1"),
    ("X = 1\nNEGOTIATOR.X = $(X) 2\nX = 3", "1 2"),
    ("W = a\nQ_a = 7\nX = $(Q_$(W))", "7"),
    ("A = HOUR\nX = $($(A)) $(U:$(HOUR)) $(U:$(V:$(HOUR)))", "3600 3600 3600"),
    ("A = $(U)\nX = [$(A:d)]", "[]"),
    ("X = $(U:a, b:c) $(U:(1+2)) $(U:1+2)", "a, b:c (1+2) $(U:1+2)"),
    ("X = $(DOLLAR)(HOUR) $$(HOUR) $int(1)", "$(HOUR) $$(HOUR) $int(1)"),
    ("X = $INT(60*60)", "3600"),
    ("A = 2 * $(HOUR)\nX = $INT(A) $INT(-7/2.0) $INT(7,%03d) $INT(true)", "7200 -3 007 1"),
    ("X = $REAL(3) $REAL(1/3.0) $REAL(3,%.2f) $REAL(3,%g)", "3 0.3333333333333333 3.00 3.0"),
    ("L = a, b, c\nX = $CHOICE(1,L) $CHOICE(2,x,y,z)", "b z"),
    ("L = abcde\nX = $SUBSTR(L,1,-1) $SUBSTR(L,-2) $SUBSTR(L,1,2)", "bcd de bc"),
    ('S = "q"\nX = $STRING(S) $EVAL(S) $EVAL(1+2) $EVAL(1<2)', "q q 3 true"),
    ("X = $INT(U)", None),
    ("A = 3\nX = $INT(A*2)", None),
    ("X @=end\n a \\\n b\n # c\n\n d # e\n  @end", "a b\nd # e"),
    ("X = a, \\\n# b, \\\n c", "a, c"),
    ("X = a, \\\n# comment\n c", None),
    ("# comment \\\nX = 1", "1"),
    ("[section]\nX = 1", "1"),
    (either("$(IsNegotiator)"), "yes"),
    (either("$(IsSchedd)"), "no"),
    (either("! $(IsStartd)"), "yes"),
    (either("$(U)"), "no"),
    (either("! $(U)"), "yes"),
    (either("-0.5"), "yes"),
    (either("defined HOUR"), "yes"),
    (either("defined SHADOW_WORKLIFE"), "yes"),
    (either("defined NEGOTIATOR_SLOT_CONSTRAINT"), "no"),
    (either("defined ALLOW_PSLOT_PREEMPTION"), "no"),
    (either("defined U"), "no"),
    (either("defined A", "A = $(U)"), "yes"),
    (either("defined $(A)", "A = U"), "no"),
    (either("defined $(A)", "A = 5"), "yes"),
    (either("defined $(U)"), "no"),
    (either("version >= 23.0"), "yes"),
    (either("version > 9"), None),
    (either("1 < 2"), None),
    (either("$(IsNegotiator) && true"), None),
    ("X = 1\nX += 2\nX +&&= 3\nX +,= 4", "1 2 && 3,4"),
    ("X +,= 2", "2"),
]


def read_by(kind, text, config, knob="X"):
    """What negotop makes of the knob, with the text laid over that config. None if it refuses."""
    reading = ConfigFile(config.seen_by(kind), lambda name, _: (name, text))
    try:
        reading.add("file")
        return reading.config.text(knob)
    except NegotopError:
        return None
