"""Makes of a saved pool and its history the recording that the service would have kept."""

from collections import Counter, defaultdict
from contextlib import closing
from datetime import datetime

from msgspec.structs import replace

from negotop.diagnose.examination import examine
from negotop.engine.cycle import negotiate
from negotop.inputs.histories import jobs_in
from negotop.inputs.pools.save import saved_pool
from negotop.inputs.pools.snapshot import Folder, dumps_in
from negotop.inputs.pools.wanted import read_of_jobs
from negotop.match.analysis import Analyst
from negotop.model.codes import Origin
from negotop.model.kept import Kept
from negotop.model.runs import NewRuns
from negotop.past.history_ads import PastJobs
from negotop.pool.assemble import assemble
from negotop.store.files import create_recording
from negotop.store.recording import LOG, pack
from tests.recorded import explained

HOUR = 3600


def record_pool(folder, history, path, hours=0):
    """Its cycle is the engine's, as if it had been logged now and at each of those hours before."""
    dumps = dumps_in(Folder(folder))
    pool = assemble(dumps, folder.name)
    wanted = read_of_jobs(pool.config, [], pool.slots)
    cycle = replace(examine(negotiate(pool).cycle, Analyst(pool)), origin=Origin.LOG)
    starts = (datetime.fromtimestamp(pool.now - n * HOUR) for n in range(hours, -1, -1))
    cycles = (replace(cycle, start=start, duration=0) for start in starts)
    with closing(create_recording(path, LOG)) as recording:
        recording.append(list(map(pack, explained(cycles))))
        recording.keep(Kept(pool=saved_pool(pool, dumps, wanted)))
        if history:
            recording.keep(Kept(runs=list(news_in(history, wanted, pool.now))))
    return path


def news_in(history, wanted, now):
    by_schedd = defaultdict(list)
    for job in jobs_in(history, PastJobs(wanted, Counter())):
        by_schedd[job.schedd].append(job)
    for schedd, jobs in by_schedd.items():
        yield NewRuns(schedd=schedd, jobs=jobs, covers=[(jobs[0].left, now)], bookmark=None)
