"""What was saved of a pool, or fetched from it, before any of it is made sense of."""

from dataclasses import dataclass, field

from negotop.classad.classads import Ad
from negotop.pool.config.settings import Config


@dataclass
class Dumps:
    """None is a part that could not be had."""

    slots: list[Ad] = field(default_factory=list)
    jobs: list[Ad] = field(default_factory=list)
    submitters: list[Ad] | None = None
    accounts: list[Ad] | None = None
    has_every_account: bool = True  # the collector has none for a user who never ran a job
    schedds: list[Ad] = field(default_factory=list)
    silent_schedds: tuple[str, ...] = ()  # their jobs are missing
    config: Config | None = None
    # Then the ads are sorted, and the config is a whole machine's rather than the negotiator's.
    by_stock_tools: bool = False
    # These two are by the schedd's lower-cased name.
    schedd_configs: dict[str, Config] = field(default_factory=dict)
    user_records: dict[str, list[Ad]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    spelling: dict[str, str] = field(default_factory=dict)  # of attribute names
