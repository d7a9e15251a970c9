"""Short ways to open logs as the commands do."""

import bz2
import gzip
import lzma
from contextlib import closing

from negotop.inputs.opening import Reach, open_log

PACKERS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


def opened(*paths, **reach):
    return closing(open_log(list(map(str, paths)), Reach(**reach), None))


def drain(log):
    cycles = log.read()
    while not log.at_end:
        cycles += log.read()
    return cycles


def cycles_in(*paths, **reach):
    with opened(*paths, **reach) as log:
        return drain(log)


def saved(folder, **texts):
    """Files with these texts. An underscore in a name stands for a dot."""
    paths = [folder / name.replace("_", ".") for name in texts]
    folder.mkdir(exist_ok=True)
    for path, text in zip(paths, texts.values(), strict=True):
        path.write_bytes(PACKERS.get(path.suffix, bytes)(text.encode()))
    return paths
