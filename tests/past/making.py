"""Small histories and pools, written as HTCondor's tools write them."""

from datetime import UTC, datetime

from tests.recorded import json_of

HOUR, DAY = 3600, 86400
T0 = int(datetime(2026, 12, 1, tzinfo=UTC).timestamp())


def text_of(ads):
    lines = ("".join(f"{name} = {value}\n" for name, value in ad.items()) for ad in ads)
    return "\n".join(lines)


def job(user, number, start, hours, schedd="ap1", queued=None, **more):
    """One that ran once, from that hour. It is the only job of its cluster."""
    began, ended = T0 + round(start * HOUR), T0 + round((start + hours) * HOUR)
    submitted = began if queued is None else T0 + round(queued * HOUR)
    ad = {"ClusterId": number, "ProcId": 0, "Owner": f'"{user}"', "User": f'"{user}@x"'}
    ad |= {"JobStatus": 4, "LastJobStatus": 2, "QDate": submitted, "JobUniverse": 5}
    ad |= {"RequestCpus": 1, "RequestMemory": 100, "RequestDisk": 100, "Requirements": "true"}
    ad |= {"JobStartDate": began, "JobCurrentStartDate": began, "NumShadowStarts": 1}
    ad |= {"CompletionDate": ended, "EnteredCurrentStatus": ended}
    ad |= {"RemoteWallClockTime": ended - began, "LastRemoteHost": '"slot1_1@node1"'} | more
    return ad | {"GlobalJobId": f'"{schedd}#{ad["ClusterId"]}.{ad["ProcId"]}#{submitted}"'}


def save(folder, history, cores=8, **knobs):
    """An empty pool of one machine, just after the last of those jobs left."""
    now = max(ad["EnteredCurrentStatus"] for ad in history)
    slot = {"MyType": '"Machine"', "Name": '"slot1@node1"', "Machine": '"node1"'}
    slot |= {"State": '"Unclaimed"', "Activity": '"Idle"', "Requirements": "true", "Start": "true"}
    slot |= {"SlotType": '"Partitionable"', "PartitionableSlot": "true", "SlotID": 1}
    slot |= dict.fromkeys(["Cpus", "TotalCpus", "TotalSlotCpus"], cores)
    slot |= dict.fromkeys(["Memory", "TotalSlotMemory", "Disk", "TotalSlotDisk"], 10**6)
    (folder / "slots.ads").write_text(
        text_of([slot | {"SlotWeight": "Cpus", "MyCurrentTime": now}])
    )
    (folder / "jobs.ads").write_text("")
    (folder / "history.ads").write_text(text_of(history))
    (folder / "config").write_text(text_of([{"PRIORITY_HALFLIFE": DAY} | knobs]))
    return folder


def usage(*words):
    return {row["name"].partition("@")[0]: row for row in json_of("usage", *words)}
