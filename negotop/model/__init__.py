"""The frozen records that every source makes and every view reads. None always means unknown.

`observed` is what a log, a pool or the engine showed, and is what a recording keeps.
`concluded` is what `diagnose` makes of it, and is worked out again whenever it is wanted.
"""
