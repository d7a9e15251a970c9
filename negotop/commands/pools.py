"""Reaches the pool that the command line names, the same way for every command."""

import time
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from negotop.commands.options import PoolOptions
from negotop.inputs.files import is_url
from negotop.inputs.pools.local import Local, find_local
from negotop.output.progress import Progress

if TYPE_CHECKING:
    from negotop.classad.classads import Ad
    from negotop.inputs.pools.directory import Directory
    from negotop.inputs.pools.roll_call import RollCall
    from negotop.inputs.pools.survey import OtherJobs, Survey, Surveyed
    from negotop.inputs.web import Web
    from negotop.past.history_ads import PastJobs
    from negotop.pool.state import Pool
    from negotop.words.answers.subjects import JobName


class Pools:
    """Its imports are late, since most runs need neither a pool nor the web."""

    def __init__(
        self, options: PoolOptions, named: Sequence[str] = (), events: str | None = None
    ) -> None:
        """`named` are the command's inputs."""
        self._options = options
        self._named = named
        self._urls = list(filter(is_url, [*named, options.pool or "", events or ""]))
        self._web: Web | None = None
        self._roll: RollCall | None = None
        self._sought: JobName | None = None
        self._surveyed: Surveyed | None = None
        self._log_host: str | None = None

    def seek(self, name: str | None) -> None:
        """Say what the command is about. If that is a job, other schedds are not waited for."""
        from negotop.words.answers.subjects import JobName

        self._sought = JobName.parse(name or "")

    def web(self) -> "Web":
        from negotop.inputs.web import Web

        self._web = self._web or Web(self._urls[0])
        return self._web

    @cached_property
    def local(self) -> Local:
        return find_local()

    @property
    def folder(self) -> Path | None:
        name = self._options.pool
        return Path(name) if name and Path(name).is_dir() else None

    def survey(self, grouped: bool, with_hold_reasons: bool = False) -> "Survey":
        from negotop.inputs.pools.source import directory_of
        from negotop.inputs.pools.survey import Survey

        name = self._options.pool
        is_local = not self._named and name is None
        survey = Survey(
            directory=directory_of(name, self.web),
            negotiator=self._options.negotiator,
            host=self.local.host if is_local else None,
            grouped=grouped,
            with_hold_reasons=with_hold_reasons,
        )
        survey.roll = self._roll = self._roll or self._new_roll(survey.directory)
        return survey

    def _new_roll(self, directory: "Directory") -> "RollCall":
        from negotop.inputs.pools.roll_call import RollCall, Sought

        job = self._sought
        if not job:
            return RollCall(directory)
        return RollCall(directory, Sought(job.constraint, job.may_be_on))

    @property
    def has_another_log(self) -> bool:
        """Whether `now` found a negotiator other than the one that writes this machine's log."""
        is_chosen = bool(self._options.pool or self._options.negotiator)
        if not is_chosen or self._log_host is None:
            return False
        return self._log_host.lower() != self.local.host.lower()

    def local_schedd(self, pool: "Pool") -> str | None:
        """Of a live pool with several schedds: the one on this machine, as condor_q takes it."""
        if self.folder or len(pool.schedd_hosts) < 2 or not self.local.installed:
            return None
        host = self.local.host.lower()
        here = [name for name, machine in pool.schedd_hosts.items() if machine.lower() == host]
        if len(here) > 1:
            here = [name for name in here if name.lower() == host]
        return next(iter(here), None)

    def past(self, reader: "PastJobs", since: datetime | None) -> tuple[list["Ad"], list[str]]:
        """A live pool's history, back to a day before `since` so that priorities can be rebuilt."""
        from negotop.inputs.pools.past import WEEK, ask_for_history

        moment = since.timestamp() - 86400 if since else time.time() - WEEK
        return ask_for_history(self.survey(grouped=False), reader, moment)

    def now(
        self,
        grouped: bool = True,
        with_hold_reasons: bool = False,
        quietly: bool = False,
        other_jobs: "OtherJobs" = lambda _: (),
        macros: Collection[str] = (),
        reuse: bool = False,
    ) -> "Pool":
        """The last three are for a live pool, which sends only the attributes and knobs in use.

        With `reuse`, the last survey will do if it has those.
        """
        from negotop.inputs.pools.snapshot import load_snapshot
        from negotop.pool.assemble import assemble

        if self.folder:
            return load_snapshot(self.folder, self._options.negotiator)
        survey = self.survey(grouped, with_hold_reasons)
        survey.other_jobs = other_jobs
        survey.macros = macros
        with Progress(shown=not quietly) as progress:
            survey.progress = progress.say
            earlier = self._surveyed if reuse else None
            self._surveyed = survey.widen(earlier) if earlier else survey.take()
            self._log_host = survey.log_host
            return assemble(self._surveyed.dumps, survey.directory.name)
