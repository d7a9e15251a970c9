"""Bounds on input, each far above anything real. docs/formats.md lists them for users."""

MB = 1 << 20

LINE = 16 * MB  # a whole log flattened by a mail client is one line
CYCLE_TEXT = 256 * MB
EXPRESSION = 64 * 1024  # the ClassAd library crashes on much longer ones
LITERAL = MB  # strings and flat lists are safe at any length
NESTING = 100  # of an expression, or of groups
MACRO_DEPTH = 50
DUMP = 4096 * MB
SMALL_FILE = 16 * MB  # a config or a scenario
PACKING_RATIO = 500  # real dumps and logs shrink 10 to 150 times
PACKING_ALLOWANCE = 32 * MB  # below this size any ratio is fine
HISTORY = 2048 * MB  # on disk, for the dashboard to step back through
UNRECORDED = 64 * MB  # of packed cycles, kept in memory while a recording's disk is full
SWEEPS = 100_000  # over the groups in one cycle: allocation rounds times round-robin steps
SIMULATED_ADS = 1_000_000

# Before garbage is collected. A pool is millions of small objects, so Python's 700 costs time.
YOUNG_OBJECTS = 20_000
