"""A server that gives a recorded pool in the reply shapes of htcondor-restd 0.240508."""

import json
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from negotop.classad import classads
from negotop.pool.config.settings import Config
from tests.inputs.servers import Quiet

DUMPS = {
    "startd": "slots.ads",
    "submitter": "submitters.ads",
    "schedd": "schedds.ads",
    "accounting": "userprio.ads",
    "jobs": "jobs.ads",
    "history": "history.ads",
}
LONGEST_REQUEST = 4094  # gunicorn's


class Restd(Quiet):
    """Unlike a collector, it does not add the attributes that a projection refers to."""

    def do_GET(self):
        url = urlsplit(self.path)
        route, *names = url.path.split("/")[2:]
        terms = dict(parse_qsl(url.query))
        self.config = Config.parse((Path(self.directory) / "config").read_text(), "config")
        if len(self.requestline) > LONGEST_REQUEST:
            self.send_error(414)
        elif route != "config":
            self.reply(self.ads(terms.get("query", route), terms))
        elif not names:
            self.reply(self.knobs(terms["daemon"]))
        elif self.config.text(names[0]):
            self.reply(self.config.text(names[0]))
        else:
            self.send_error(404)

    def reply(self, answer):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def knobs(self, daemon):
        config = self.config.seen_by(daemon.upper())
        plain = (knob for knob, setting in config.settings.items() if "$INT" not in setting.text)
        return {knob.lower(): config.text(knob) or "Not defined" for knob in plain}

    def ads(self, kind, terms):
        ads = [{"name": "cm.example.org"}]
        if kind == "history" and not (Path(self.directory) / DUMPS[kind]).exists():
            return []
        if kind not in ("negotiator", "collector"):
            ads = self.chosen(Path(self.directory) / DUMPS[kind], terms["constraint"])
        if kind == "jobs" and self.config.text("RESTD_MAX_JOBS"):
            ads = ads[: int(self.config.text("RESTD_MAX_JOBS"))]
        if "projection" in terms:
            wanted = terms["projection"].lower().split(",")
            ads = [{name: value for name, value in ad.items() if name in wanted} for ad in ads]
        return [{"classad": ad} for ad in ads]

    @staticmethod
    def chosen(file, constraint):
        library = classads.load()
        test = library.ExprTree(constraint)
        ads = library.parseAds(file.read_text(), library.ParserType.Old)
        passing = (json.loads(ad.printJson()) for ad in ads if test.eval(ad) is True)
        return [{name.lower(): value for name, value in ad.items()} for ad in passing]
