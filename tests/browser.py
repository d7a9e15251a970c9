"""Opens a file in a real Chromium."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from html import unescape
from pathlib import Path

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_QUIET = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
)
# The page runs no script, so one in a page around it does the looking.
_FRAMES = """<!DOCTYPE html><pre id="seen"></pre>{frames}
<script>onload = () => {{
  const look = {look};
  const frames = [...document.querySelectorAll("iframe")];
  seen.textContent = JSON.stringify(frames.map(frame => look(frame.contentDocument)));
}}</script>"""


def chromium(page, *flags):
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [CHROMIUM, *_QUIET, *as_root, f"--user-data-dir={profile}", *flags, page.as_uri()]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)


def seen_in(page: Path, widths, look):
    """What the JavaScript function `look` makes of the page's document, at each width."""
    frames = "".join(f'<iframe src="{page.name}" width="{each}"></iframe>' for each in widths)
    around = page.with_name("around.html")
    around.write_text(_FRAMES.format(frames=frames, look=look))
    dom = chromium(around, "--allow-file-access-from-files", "--dump-dom").stdout
    return json.loads(unescape(re.search(r'(?s)<pre id="seen">(.*?)</pre>', dom)[1]))
