"""Runs `negotop serve`, and reads what it says and serves."""

import re
import subprocess
from contextlib import contextmanager
from datetime import datetime, timedelta
from threading import Thread

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.log import writing
from tests.recorded import NEGOTOP, wait_until

FORM = "%m/%d/%y %H:%M:%S"
EXITING = "**** condor_negotiator (condor_NEGOTIATOR) pid 7 EXITING WITH STATUS 0"
ABORTED = "Aborting negotiation cycle"


def ago(seconds):
    return (datetime.now() - timedelta(seconds=seconds)).strftime(FORM)


def healthy(at, job="7.0"):
    return writing.cycle(writing.turn(), writing.request(job), *writing.matched(job), at=at)


def unexplained(at):
    """A cycle with the warning reasons-not-logged."""
    failed = [writing.request("9.0"), "  Submitter ann@x got all it wants; removing it."]
    return writing.cycle(writing.turn(), *failed, at=at)


def aborted(at):
    """A cycle with the fault collector-down."""
    return writing.lines(writing.STARTED, "Couldn't fetch ads: communication error", ABORTED, at=at)


class Service:
    def __init__(self, process):
        self.process = process
        self.lines = []
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()
        self._client = httpx.Client(trust_env=False, verify=False)  # it is plain HTTP

    def wait_until_it_listens(self):
        wait_until(lambda: self.said("the metrics are at") or self.process.poll() is not None)
        self.url = re.search(r"http://\S+/metrics", self.said("")[0])[0]

    def _read(self):
        for line in self.process.stderr:
            self.lines.append(line.rstrip("\n")[len("2026-12-31 03:15:00 ") :])

    def said(self, words):
        return [line for line in self.lines if words in line]

    def news(self):
        """Its lines about findings, up to their cycle or their text."""
        found = (re.match(r"\w+ (began|cleared): [\w-]+( [^(:]+)?", line) for line in self.lines)
        return [each[0].strip() for each in found if each]

    def text(self):
        return self._client.get(self.url).raise_for_status().text

    def scrape(self):
        """Each value by its name without negotop_, and then its labels' values."""
        return {
            " ".join([sample.name.removeprefix("negotop_"), *sample.labels.values()]): sample.value
            for family in text_string_to_metric_families(self.text())
            for sample in family.samples
        }

    def shows(self, series, value):
        """Waits for it, and returns all the metrics."""

        def holds():
            assert self.process.poll() is None, self.lines
            metrics = self.scrape()
            return metrics if metrics.get(series) == value else None

        return wait_until(holds)

    def stop(self):
        self.process.terminate()
        status = self.process.wait(60)
        self._reader.join(60)
        return status


@contextmanager
def serving(*words, listen="0", **options):
    command = [*NEGOTOP, "serve", *map(str, words), "--listen", listen]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        service = Service(process)
        try:
            service.wait_until_it_listens()
            yield service
        finally:
            process.kill()
            service.stop()


def by_label(metrics, name):
    """Those that are not zero."""
    pairs = ((key.partition(" "), value) for key, value in metrics.items())
    return {label: value for (own, _, label), value in pairs if own == name and value}
