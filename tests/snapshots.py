"""Recorded snapshots, copied and changed as a test needs them."""

import re
import shutil

from negotop.engine.cycle import negotiate
from negotop.inputs.pools.snapshot import load_snapshot
from tests.recorded import append


class Snapshot:
    def __init__(self, case, folder):
        self.folder = shutil.copytree(case / "pool", folder / "pool")

    def replace(self, name, pattern, new):
        file = self.folder / name
        text, changes = re.subn(pattern, new, file.read_text(), flags=re.MULTILINE)
        assert changes, pattern
        file.write_text(text)
        return self

    def add(self, name, *lines):
        append(self.folder / name, "".join(f"{line}\n" for line in lines))
        return self

    def add_to_each(self, name, line):
        return self.replace(name, r"^(?=MyType = )", f"{line}\n")

    def keep_ads(self, name, wanted):
        file = self.folder / name
        file.write_text("\n\n".join(filter(wanted, file.read_text().split("\n\n"))))
        return self

    def remove(self, name):
        (self.folder / name).unlink()
        return self

    def cycle(self, negotiator=None):
        return negotiate(load_snapshot(self.folder, negotiator)).cycle
