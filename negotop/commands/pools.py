"""Reaches the pool that the command line names, the same way for every command."""

import time
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from negotop.commands.options import PoolOptions
from negotop.commands.service_recording import service_recording
from negotop.errors import NegotopError
from negotop.inputs.files import is_url
from negotop.inputs.pools.local import Local, find_local, login_name
from negotop.model.answers import Caller
from negotop.model.runs import RECENT
from negotop.output.progress import Progress
from negotop.store.files import is_recording, open_recording
from negotop.store.recording import Recording

if TYPE_CHECKING:
    from negotop.inputs.pools.directory import Directory
    from negotop.inputs.pools.roll_call import RollCall
    from negotop.inputs.pools.survey import OtherJobs, Survey, Surveyed
    from negotop.inputs.web import Web
    from negotop.model.runs import NewRuns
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
        self._saved: Pool | None = None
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

    @cached_property
    def recording(self) -> Recording | None:
        """If that is what the POOL is."""
        name = self._options.pool
        if not name or is_url(name) or not is_recording(Path(name)):
            return None
        recording = open_recording(Path(name))
        if not isinstance(recording, Recording) or not recording.pool.facts():
            raise NegotopError(
                f"{name} has no pool in it; that takes a recording made while following a live pool"
            )
        return recording

    @property
    def is_saved(self) -> bool:
        """Else it is a live one."""
        return self.folder is not None or self.recording is not None

    @cached_property
    def service(self) -> Recording | None:
        """The service's recording, if the command names nothing, and so is about this pool."""
        options = self._options
        is_named = self._named or options.pool or options.negotiator
        return None if is_named else service_recording()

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
        if self.is_saved or len(pool.schedd_hosts) < 2 or not self.local.installed:
            return None
        here = self._schedds_here(pool)
        return here[0] if len(here) == 1 else None

    def caller(self, pool: "Pool") -> Caller:
        return Caller(login_name(), self._schedds_here(pool))

    def _schedds_here(self, pool: "Pool") -> tuple[str, ...]:
        """Of several on this machine, condor_q takes the one that is named after it."""
        host = self.local.host.lower()
        here = [name for name, machine in pool.schedd_hosts.items() if machine.lower() == host]
        return tuple([name for name in here if name.lower() == host] or here)

    def recent_runs(self) -> list["NewRuns"]:
        """A live pool's, as far as its schedds give them at once."""
        from negotop.inputs.pools.directory import Patience
        from negotop.inputs.pools.past import ask_each_schedd

        if self.is_saved:
            return []
        since = time.time() - RECENT
        survey = self.survey(grouped=True)
        return ask_each_schedd(
            survey, lambda each: each.all_since(since), patience=Patience.BRIEF
        ).of_each

    def now(
        self,
        grouped: bool = True,
        with_hold_reasons: bool = False,
        quietly: bool = False,
        other_jobs: "OtherJobs" = lambda _: (),
        macros: Collection[str] = (),
        reuse: bool = False,
        asks_machines: bool = False,
    ) -> "Pool":
        """The last four are for a live pool, which sends only the attributes and knobs in use.

        With `reuse`, the pool as it was last read will do if it has those.
        """
        from negotop.inputs.pools.snapshot import load_snapshot
        from negotop.pipeline.recorded_pool import recorded_pool
        from negotop.pool.assemble import assemble

        if self._saved and reuse:
            return self._saved
        if self.folder:
            self._saved = load_snapshot(self.folder, self._options.negotiator)
        elif self.recording is not None:
            self._saved = recorded_pool(self.recording)
        if self._saved:
            return self._saved
        survey = self.survey(grouped, with_hold_reasons)
        survey.other_jobs = other_jobs
        survey.macros = macros
        survey.asks_machines = asks_machines
        with Progress(shown=not quietly) as progress:
            survey.progress = progress.say
            earlier = self._surveyed if reuse else None
            self._surveyed = survey.widen(earlier) if earlier else survey.take()
            self._log_host = survey.log_host
            return assemble(self._surveyed.dumps, survey.directory.name)
