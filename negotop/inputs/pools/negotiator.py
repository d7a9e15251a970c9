"""Asks a pool's negotiator for its knobs and its accounts."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from negotop.classad.classads import Ad, number, string
from negotop.errors import NegotopError
from negotop.inputs.pools import allowlist
from negotop.inputs.pools.directory import LOCATION, Directory, Query, Unanswered, published_by
from negotop.inputs.pools.settings import negotiators_config
from negotop.pool.dumps import Dumps
from negotop.pool.notes import SILENT_NEGOTIATOR, Note

_QUIET = 300  # seconds; a negotiator publishes its accounts after every cycle
_SECOND_HAND = "the negotiator is held up too, so its knobs and priorities are the collector's"


@dataclass
class Negotiator:
    directory: Directory
    ad: Ad
    is_local: bool
    macros: Collection[str]  # whose values are wanted besides the knobs

    def ask(self, dumps: Dumps, may_be_stuck: bool) -> Sequence[Note | str]:
        """Returns what went wrong. While a schedd hangs, the negotiator spends minutes on it."""
        try:
            if may_be_stuck:
                return self._ask_briefly(dumps)
            self._ask_itself(dumps, patient=True)
        except NegotopError as error:
            return [SILENT_NEGOTIATOR if self._has_gone_quiet() else str(error)]
        return []

    def _ask_briefly(self, dumps: Dumps) -> list[str]:
        with suppress(Unanswered):
            self._ask_itself(dumps, patient=False)
            return []
        with suppress(NegotopError):
            self._ask_the_collector(dumps)
            return [_SECOND_HAND]
        self._ask_itself(dumps, patient=True)
        return []

    def _ask_itself(self, dumps: Dumps, patient: bool) -> None:
        dumps.config = negotiators_config(self.directory, self.ad, self.macros, patient)
        accounts = self.directory.accounts(self.ad, patient)
        dumps.accounts = allowlist.only(accounts, allowlist.ACCOUNT)
        dumps.has_every_account = self.directory.has_every_account

    def _ask_the_collector(self, dumps: Dumps) -> None:
        """The collector on the negotiator's machine has read the same config files."""
        collectors, accounts = self.directory.ads(
            Query("collector", LOCATION), Query("accounting", sorted(allowlist.ACCOUNT))
        )
        beside = [ad for ad in collectors if ad.get("machine") == self.ad.get("machine")]
        has_a_local_name = "@" in (string(self.ad, "name") or "")
        if not beside or has_a_local_name:
            raise NegotopError("no collector is known to have the negotiator's knobs")
        dumps.config = negotiators_config(self.directory, self.ad, self.macros, through=beside[0])
        dumps.accounts = allowlist.only(published_by(self.ad, accounts), allowlist.ACCOUNT)
        dumps.has_every_account = False
        dumps.is_second_hand = True

    def _has_gone_quiet(self) -> bool:
        """From afar, a firewall or a rule may be all that keeps it from answering."""
        if self.is_local:
            return True
        [accounts] = self.directory.ads(Query("accounting", ("name", "lastheardfrom")))
        heard = max((number(ad, "lastheardfrom") for ad in accounts), default=0)
        return 0 < heard < time.time() - _QUIET
