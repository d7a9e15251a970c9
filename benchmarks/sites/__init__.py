"""Makes a snapshot, with a week's job history, of a made-up site of production size.

A crude fair-share scheduler plays nine days, so that the slots, the queue, the submitter ads, the
priorities and the history agree. It is not HTCondor's: use these sites for timing, and do not judge
a replay's accuracy by them.
"""
