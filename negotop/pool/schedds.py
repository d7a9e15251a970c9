"""The schedds of a pool, each with the knobs that are its own."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from negotop.classad.classads import Ad, flag, number, string
from negotop.pool.addresses import ip_versions
from negotop.pool.config import knobs
from negotop.pool.config.local_names import local_name_of
from negotop.pool.config.settings import SCHEDD, Config
from negotop.pool.dumps import Dumps
from negotop.pool.jobs import Job, is_running, user_of
from negotop.pool.notes import Note, Topic
from negotop.pool.submitters import SubmitterAd
from negotop.readable import listing

NO_LIMIT = 2**31 - 1
_USUAL_LIMIT = int(knobs.OF_A_SCHEDD["MAX_JOBS_RUNNING"])
_SHOWN_BY_ITS_AD = {
    "MAX_JOBS_RUNNING": "maxjobsrunning",
    "CURB_MATCHMAKING": "curbmatchmaking",
}
# A config that sets one of these was written with some schedd in mind.
_SITE_POLICIES = (
    "START_VANILLA_UNIVERSE",
    "NEGOTIATE_ALL_JOBS_IN_CLUSTER",
    "MAX_CONCURRENT_UPLOADS_PER_USER",
    "SCHEDD_ENABLE_PER_USER_MATCH_LIMITS",
)


@dataclass
class Load:
    """The jobs that a schedd is running, in this pool and any other."""

    running: int = 0
    of_user: Counter[str] = field(default_factory=Counter)
    of_project: Counter[str] = field(default_factory=Counter)
    uploading: Counter[str] = field(default_factory=Counter)  # by user

    def add(self, job: Ad, jobs: int = 1) -> None:
        self.running = max(0, self.running + jobs)
        for tally, name in ((self.of_user, user_of(job)), (self.of_project, project_of(job))):
            tally[name] = max(0, tally[name] + jobs)

    def without_uploads(self) -> "Load":
        return Load(self.running, self.of_user.copy(), self.of_project.copy())


@dataclass(frozen=True)
class Schedd:
    name: str
    config: Config
    knobs_are_known: bool = True  # else they are the defaults, but for those that its ad shows
    ad: Ad = field(default_factory=dict)
    ip_versions: str = ""
    load: Load = field(default_factory=Load)
    # The MaxJobsRunning of each user and project that has one.
    user_limits: Mapping[str, float] = field(default_factory=dict)
    project_limits: Mapping[str, float] = field(default_factory=dict)

    def changed(self, values: Mapping[str, str], origin: str) -> "Schedd":
        return replace(self, config=self.config.changed(values, origin))

    def without_limits(self) -> "Schedd":
        """As if it offered every job that is free to run."""
        lifted = {
            "MAX_JOBS_RUNNING": str(NO_LIMIT),
            "CURB_MATCHMAKING": "false",
            "START_VANILLA_UNIVERSE": "",
            "MAX_CONCURRENT_UPLOADS_PER_USER": "0",
        }
        return replace(self.changed(lifted, "a trial"), user_limits={}, project_limits={})


def project_of(job: Ad) -> str:
    return string(job, "projectname") or ""


class ScheddReader:
    """Takes each fact from the schedd's own ad, else from its own config, else from the default."""

    def __init__(self, dumps: Dumps, config: Config, source: str) -> None:
        self._dumps = dumps
        self._config = config
        self._source = source
        self._ads = {string(ad, "name"): ad for ad in dumps.schedds}
        self.notes: list[Note] = []

    def read(self, name: str, submitters: Sequence[SubmitterAd], jobs: Sequence[Job]) -> Schedd:
        ad = self._ads.get(name, {})
        either = {**(submitters[0].ad if submitters else {}), **ad}  # both say where and what it is
        load = _load(ad, submitters, jobs)
        config = self._own_config(name, string(either, "machine") or name.rpartition("@")[2])
        facts = {knob: ad[key] for knob, key in _SHOWN_BY_ITS_AD.items() if key in ad}
        if not config and number(ad, "transferqueuemaxuploading"):  # 0 just after it starts
            facts["MAX_CONCURRENT_UPLOADS"] = ad["transferqueuemaxuploading"]
        if "MAX_JOBS_RUNNING" not in facts and not _could_be_the_limit(config, load):
            facts["MAX_JOBS_RUNNING"] = str(NO_LIMIT)
            if config or load.running + sum(each.idle for each in submitters) > _USUAL_LIMIT:
                self.notes.append(Note(_unknown_limit(name), Topic.SCHEDDS_KNOBS, (name,)))
        facts["CONDOR_VERSION"] = (
            string(either, "condorversion")
            or (config and config.text("CONDOR_VERSION"))
            or self._config.text("CONDOR_VERSION")
        )
        records = self._dumps.user_records.get(name.lower(), [])
        return Schedd(
            name=name,
            config=(config or Config().seen_by(SCHEDD)).changed(facts, self._source),
            knobs_are_known=config is not None,
            ad=ad,
            ip_versions=ip_versions(either, "scheddipaddr"),
            load=load,
            user_limits=_limits(records, "user"),
            project_limits=_limits((each for each in records if "user" not in each), "name"),
        )

    def _own_config(self, name: str, machine: str) -> Config | None:
        config = self._dumps.schedd_configs.get(name.lower())
        if config is None and self._dumps.config and self._dumps.by_stock_tools:
            config = self._shared_config(self._dumps.config, name, machine)
        return config and config.seen_by(SCHEDD, local_name_of(config, SCHEDD, name))

    def _shared_config(self, config: Config, name: str, machine: str) -> Config | None:
        host = config.text("FULL_HOSTNAME")
        if not host or not machine or host.lower() == machine.lower():
            return config
        there = config.seen_by(SCHEDD)
        policies = [knob for knob in _SITE_POLICIES if there.differs_from_default(knob)]
        if policies:
            text = (
                f"the config is that of {host}, so its {listing(policies)} is not applied to the "
                f"schedd {name}; save that one's own as schedd-{name}.config"
            )
            self.notes.append(Note(text, Topic.SCHEDDS_KNOBS, (name,)))
        return None


def _unknown_limit(schedd: str) -> str:
    return (
        f"the MAX_JOBS_RUNNING of {schedd} is not known, so it is taken to have no limit; "
        "`condor_status -schedd -long > schedds.ads` gives it"
    )


def _could_be_the_limit(config: Config | None, load: Load) -> bool:
    return config is not None and load.running <= config.number("MAX_JOBS_RUNNING", least=-NO_LIMIT)


def _load(ad: Ad, submitters: Iterable[SubmitterAd], jobs: Iterable[Job]) -> Load:
    """Its ads are minutes old, so the running jobs' own ads go first, if there are any."""
    load = Load()
    for job in filter(is_running, jobs):
        load.add(job.ad)
        if flag(job.ad, "transferringinput"):
            load.uploading[user_of(job.ad)] += 1
    counted = sum(each.running + int(number(each.ad, "flockedjobs")) for each in submitters)
    load.running = load.running or int(number(ad, "totalrunningjobs", counted))
    return load


def _limits(records: Iterable[Ad], key: str) -> dict[str, float]:
    return {
        string(record, key) or "": number(record, "maxjobsrunning")
        for record in records
        if key in record and record.get("maxjobsrunning", "").isdecimal()
    }
