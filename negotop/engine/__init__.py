"""HTCondor's negotiator, one idea to a module. Pure and deterministic: no files, no clock.

Read from the outside in: `cycle`, then `rounds` (groups), `spins` (fair share), `turn` and
`search`.
"""
