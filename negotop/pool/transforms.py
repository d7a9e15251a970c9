"""The clauses that a schedd's job transforms add to a job's Requirements."""

from negotop.pool.schedds import Schedd


def transform_behind(clause: str, schedd: Schedd) -> str | None:
    """The name of the transform that writes this clause, if one does."""
    for name in schedd.config.names("JOB_TRANSFORM_NAMES"):
        rules = schedd.config.written(f"JOB_TRANSFORM_{name}".upper()) or ""
        if _squeezed(clause) in _squeezed(rules):
            return name
    return None


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())
