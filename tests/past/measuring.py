"""A lab day, as it would be if its machines had measured what the jobs used."""

import re
import shutil

_OWNER = re.compile(r'(?m)^Owner = "(\w+)"')
_AD = re.compile(r"(?s).+?(?:\n\*\*\*[^\n]*\n|\n\n|\Z)")


def measured(day, folder, **megabytes):
    """Copies its last snapshot and its history, in which each named owner's jobs peak at so much.

    They keep a core busy for half of each hour.
    """

    def with_its_use(found):
        ad = found[0]
        owner, seconds = _OWNER.search(ad), re.search(r"(?m)^RemoteWallClockTime = (\d+)", ad)
        if not owner or owner[1] not in megabytes or not seconds:
            return ad
        cpu = f"RemoteUserCpu = {int(seconds[1]) / 2}"
        ad = re.sub(r"(?m)^(ResidentSetSize|MemoryUsage) = .*\n", "", ad)
        return re.sub(r"(?m)^RemoteUserCpu = .*", f"{cpu}\nMemoryUsage = {megabytes[owner[1]]}", ad)

    shutil.copytree(day / "hour-08", folder)
    for source, name in ((day / "history", "history.ads"), (folder / "jobs.ads", "jobs.ads")):
        (folder / name).write_text(_AD.sub(with_its_use, source.read_text()))
    return folder
