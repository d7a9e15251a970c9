"""Small logs for the situations that the lab cannot make."""

from datetime import datetime, timedelta

ADDRESS = "<192.0.2.1:9618>"
STARTED = "---------- Started Negotiation Cycle ----------"
FINISHED = "---------- Finished Negotiation Cycle ----------"


def lines(*messages, at="03/07/24 09:05:01"):
    return "".join(f"{at} {message}\n" for message in messages)


def cycle(*messages, at="03/07/24 09:05:01"):
    return lines(STARTED, "Phase 4.1:  Negotiating with schedds ...", *messages, FINISHED, at=at)


def turn(who="ann@x"):
    return f"  Negotiating with {who} at {ADDRESS}"


def request(job="7.0", nth=1, of=1):
    cluster, proc = map(int, job.split("."))
    return f"    Request {cluster:05}.{proc:05}: autocluster 1 (request count {nth} of {of})"


def matched(job="7.0", who="ann@x", slot="slot1@n1", holder="none"):
    return (
        f"      Matched {job} {who} {ADDRESS} preempting {holder} <192.0.2.2:9618> {slot}",
        f"      Successfully matched with {slot}",
    )


def rejected(job="7.0", who="ann@x", reason="no match found"):
    return f"      Rejected {job} {who} {ADDRESS}: {reason}"


def minutes(first, count, day="2026-03-17", form="%m/%d/%y %H:%M:%S", cluster=None, who="ann@x"):
    """A cycle each minute, with one match and one rejection.

    Each has its own jobs, unless given.
    """
    cycles = []
    for minute in range(count):
        start = datetime.fromisoformat(f"{day} {first}") + timedelta(minutes=minute)
        job = f"{cluster or int(f'{start:%d%H%M}')}.0"
        answers = [request(job, 1, 2), *matched(job, who), request(job, 2, 2), rejected(job, who)]
        cycles.append(cycle(turn(who), *answers, at=start.strftime(form)))
    return "".join(cycles)


def banner(host, at="03/17/26 09:00:00"):
    socket = f"DaemonCore: command socket at <192.0.2.9:9618?alias={host}>"
    return lines("** condor_negotiator (CONDOR_NEGOTIATOR) STARTING UP", socket, at=at)


def match_log_of(text):
    return "".join(
        line for line in text.splitlines(True) if " Matched " in line or " Rejected " in line
    )


def without_answers(text):
    """As with NEGOTIATOR_DEBUG = D_FULLDEBUG alone."""
    return "".join(line for line in text.splitlines(True) if not match_log_of(line))
