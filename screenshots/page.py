"""Photographs the top of a group's page in Chromium, for a day that real daemons ran."""

import tempfile
from pathlib import Path

from tests.browser import chromium
from tests.recorded import DATA, negotop, unpack

PICTURE = Path(__file__).with_suffix(".png").resolve()
SIZE = "940,1700"


def main():
    with tempfile.TemporaryDirectory() as folder:
        day = unpack(DATA / "days.tar.xz", folder) / "defrag-1"
        inputs = ["NegotiatorLog", "--pool", "hour-08", "--history", "history", "--since", "12:15"]
        negotop("usage", "group_astro", *inputs, "--html", "page.html", cwd=day, check=True)
        chromium(day / "page.html", f"--window-size={SIZE}", f"--screenshot={PICTURE}")


if __name__ == "__main__":
    main()
