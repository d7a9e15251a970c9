"""Puts one question to HTCondor through its bindings: JSON in, JSON out.

This runs as a process of its own, because the bindings hold the interpreter while they wait, and
because they read the machine's real config, which the process that opens other people's files must
not.
"""

import json
import re
import sys
import time
from typing import Any


def listed(schedd: Any, query: dict[str, Any]) -> Any:
    """The ads of a queue or a history. None if the schedd keeps no such history."""
    import classad2

    terms = (query["constraint"], query["projection"])
    if query["listing"] == "queue":
        return schedd.query(*terms, limit=query["most"])
    read = schedd.history if query["listing"] == "history" else schedd.jobEpochHistory
    stop = query["stop"] and classad2.ExprTree(query["stop"])
    try:
        return read(*terms, query["most"], stop)
    except Exception as error:
        if "undefined in remote configuration" in str(error):
            return None
        raise


def as_texts(ads: Any) -> list[str]:
    """Each is JSON of its own, so that the parent need not hold them all decoded at once."""
    return [ad.printJson() for ad in ads]


def tell_knob_of_each(daemons: list[str], knob: str) -> None:
    """A line for each as it comes, since one that never answers must not hide those before it."""
    import htcondor2  # noqa: I001 (it must come before classad2)
    import classad2

    for daemon in daemons:
        try:
            value = htcondor2.RemoteParam(classad2.ClassAd(daemon)).get(knob)
        except htcondor2.HTCondorException:
            value = None
        print(json.dumps({"value": None if value is None else str(value)}), flush=True)


def answer(request: dict[str, Any]) -> Any:
    import htcondor2  # noqa: I001 (it must come before classad2)
    import classad2

    daemon = classad2.ClassAd(request.get("daemon", "[]"))
    match request["ask"]:
        case "local":
            htcondor2.set_subsystem("NEGOTIATOR", htcondor2.SubsystemType.Tool)
            htcondor2.reload_config()
            return {name: htcondor2.param.get(name) for name in request["knobs"]}
        case "ads":
            query = htcondor2.Collector(request["pool"]).query
            return [
                as_texts(query(getattr(htcondor2.AdType, kind.title()), constraint, projection))
                for kind, projection, constraint in request["queries"]
            ]
        case "jobs":
            how = htcondor2.QueryOpt.GroupBy if request["grouped"] else htcondor2.QueryOpt.Default
            terms = (request["constraint"], request["projection"])
            return as_texts(htcondor2.Schedd(daemon).query(*terms, opts=how))
        case "past":
            schedd, began = htcondor2.Schedd(daemon), time.monotonic()
            lists = [listed(schedd, query) for query in request["queries"]]
            seconds = time.monotonic() - began
            return [None if ads is None else as_texts(ads) for ads in lists], seconds
        case "limited users":
            schedd = htcondor2.Schedd(daemon)
            terms = ("MaxJobsRunning =!= undefined", ["User", "Name", "MaxJobsRunning"])
            return as_texts([*schedd.queryUserAds(*terms), *schedd.queryProjectAds(*terms)])
        case "knob of each":
            return tell_knob_of_each(request["daemons"], request["knob"])
        case "accounts":
            return as_texts(htcondor2.Negotiator(daemon).getPriorities())
    knobs = htcondor2.RemoteParam(daemon)
    names = [name for name in knobs if re.fullmatch(request["pattern"], name.upper())]
    values = {name: knobs.get(name) for name in names}
    texts = {name: str(value) for name, value in values.items() if value is not None}
    return dict.fromkeys(knobs) | texts


if __name__ == "__main__":
    try:
        print(json.dumps({"answer": answer(json.load(sys.stdin))}))
    except Exception as error:  # whatever the bindings raise is the parent's to report
        print(json.dumps({"error": str(error), "missing": isinstance(error, ImportError)}))
