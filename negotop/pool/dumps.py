"""What was saved of a pool, or fetched from it, before any of it is made sense of."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from negotop.classad.classads import Ad, string
from negotop.pool.config.settings import Config
from negotop.pool.notes import Note, saved_as, text_of


@dataclass
class Dumps:
    """None is a part that could not be had."""

    slots: list[Ad] = field(default_factory=list)
    jobs: list[Ad] = field(default_factory=list)
    submitters: list[Ad] | None = None
    accounts: list[Ad] | None = None
    has_every_account: bool = True  # the collector has none for a user who never ran a job
    schedds: list[Ad] = field(default_factory=list)
    config: Config | None = None
    is_second_hand: bool = False  # the knobs and the accounts are the collector's
    # Then the ads are sorted, and the config is a whole machine's rather than the negotiator's.
    by_stock_tools: bool = False
    # These two are by the schedd's lower-cased name.
    schedd_configs: dict[str, Config] = field(default_factory=dict)
    user_records: dict[str, list[Ad]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)  # the text of each is among the remarks
    spelling: dict[str, str] = field(default_factory=dict)  # of attribute names
    # Those that have accounts, since the accounts are later cut down to one negotiator's.
    negotiators: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.notes = self.notes or list(saved_as(self.remarks))
        self.negotiators = negotiators_of(self.accounts or [])

    def add(self, remarks: Iterable[Note | str]) -> None:
        for remark in remarks:
            if isinstance(remark, Note):
                self.notes.append(remark)
            self.remarks.append(text_of(remark))


def negotiators_of(accounts: Iterable[Ad]) -> set[str]:
    return set(filter(None, (string(ad, "negotiatorname") for ad in accounts)))
