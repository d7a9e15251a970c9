"""`negotop why`: answers about one job, submitter, group or machine.

With a pool, `gates` finds what stops a job, `obstacles` words it, and `remedies` tries changes in
the engine. With a log alone, `from_log` says what that shows. `inquiry` chooses between them.
"""
