"""WithinResourceLimits, which a startd writes itself, and which differs between versions."""

_CORES_AND_MEMORY = (
    "MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus"
    " && MY.Memory > 0 && TARGET.RequestMemory <= MY.Memory"
)
_GPUS = "(TARGET.RequestGPUs =?= undefined || MY.GPUs >= TARGET.RequestGPUs)"


def _with_disk(needed):
    return f"{_CORES_AND_MEMORY} && MY.Disk > 0 && {needed} <= MY.Disk && {_GPUS}"


def _less_what_is_cached(size_of_a_catalog):
    """The disk that a job needs, less its input files that the machine has already."""
    return (
        '(TARGET.RequestDisk - ifthenelse(MappingMethod ?: "" != "Copy",'
        "ifthenelse(RequestedCatalogs =?= undefined || catalogs =?= undefined,0,"
        f"sum(evalInEachContext({size_of_a_catalog},catalogs))),0))"
    )


PLAIN = _with_disk("TARGET.RequestDisk")

# These two are what the lab's real startds advertise.
OF_23_9 = f"({PLAIN})"
OF_25_14 = _with_disk(
    _less_what_is_cached("member(CatalogID,RequestedCatalogIDs) ? CatalogSize : 0")
)

# A stand-in, since the lab has no 25.12. Like the real one, it reads an attribute of the job whose
# name is computed, and it reads GlobalJobId, which no two jobs share.
LIKE_25_12 = _with_disk(
    _less_what_is_cached(
        'CachedFrom != split(GlobalJobId,"#")[0] || CachedFor != string(TARGET[CacheKeyName])'
        " || !member(CacheName,RequestedCatalogs) ? 0 : CacheSize"
    )
)
