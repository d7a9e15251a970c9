"""Small logs for the situations that the lab cannot make."""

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
