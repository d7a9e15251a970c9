"""negotop usage --html"""

import re
from html import unescape

import pytest

from tests.browser import CHROMIUM, chromium, seen_in
from tests.past.making import job, save, usage
from tests.past.measuring import measured
from tests.recorded import failure, negotop

EVIL = "<img src=x onerror=alert(1)>{{7*7}}&amp;" + "w" * 60
LOOK = """page => ({
  text: page.body.innerText,
  tags: [...new Set([...page.querySelectorAll("*")].map(each => each.localName))],
  fetched: page.defaultView.performance.getEntriesByType("resource").length,
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  chart: page.querySelector(".chart path.used").getBoundingClientRect().toJSON(),
  label: page.querySelector(".chart text").getBoundingClientRect().height,
})"""


def page(*words):
    done = negotop("usage", *words, "--html", "-")
    assert done.returncode == 0, done.stderr
    return done.stdout


def section(html, name):
    return re.search(rf'(?s)<section id="{name}">.*?</section>', html)[0]


def text_of(html):
    return " ".join(unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", html)).split())


def charted(html, kind):
    """The mean of that area in the first chart, in cores."""
    chart = html.partition('<div class="chart')[2].partition("</div>")[0]
    top = float(re.findall(r'class="level[^>]*>([^<]*)', chart)[-1])
    path = re.search(rf'class="{kind}" d="([^"]*)"', chart)[1]
    area = 0
    for piece in path.split("M")[1:]:
        left = float(piece.partition(",")[0])
        for height, right in re.findall(r"V([\d.]+)H([\d.]+)", piece):
            area += (100 - float(height)) * (float(right) - left)
            left = float(right)
    return top * area / 100**2


def test_its_figures_are_those_of_plain_usage(days):
    day = days / "defrag-1"
    words = ("group_astro", day / "hour-08", "--history", day / "history", "--since", "12:15")
    html, rows = page(*words), usage(*words)
    plain = negotop("usage", *words).stdout.splitlines()
    for line in (each for each in plain if "group_astro" in each):
        figures = re.sub(r"[█░]+\+?|\s\s[\d.]+ (h|min) [a-z].*", " ", line)
        assert " ".join(figures.split()) in text_of(section(html, "use"))
    own = rows["group_astro"]
    assert charted(html, "used") == pytest.approx(own["used"] / 4, rel=0.01)
    assert charted(html, "gap") == pytest.approx(own["due"] / 4, rel=0.01)
    assert f"{own['used'] / own['due']:.0%} of the {own['due']:.0f} that were due" in text_of(html)
    assert f"{own['short']['busy']:.1f} h" in text_of(section(html, "short"))
    assert "group_bio" not in html


def test_the_period_before_is_as_long(tmp_path):
    history = [job("ann", 1, 0, 8), job("ann", 2, 3, 3), job("ann", 3, 6, 2, RequestCpus=4)]
    save(tmp_path, [*history, job("bob", 4, 7, 1)])
    before = text_of(section(page(tmp_path, "--since", "06:00"), "before"))
    assert "ran from 2026-12-01 04:00 to 06:00" in before and "up 175% from 2 in" in before
    assert "ann 2 → 5 4 → 10" in before and "bob 0 → 0.5" in before
    assert "covers only 33%" in section(page(tmp_path, "ann", "--since", "02:00"), "before")
    assert "unknown" in section(page(tmp_path), "before")


def test_a_recording_gives_the_changes_and_the_causes(incident):
    recording = incident / "pool.negotop"
    html, own = page(recording, "group_astro"), usage(recording)["group_astro"]
    assert "group_astro went from 0.6 to 0.3" in section(html, "changes")
    assert "at quota" in section(html, "short") and "held back" in section(html, "idle")
    hours = own["pool"]["offered"] / charted(page(recording), "gap")
    assert charted(html, "gap") == pytest.approx(own["due"] / hours, rel=0.1)
    later = page(recording, "--since", "17:25")
    assert "QUOTA" not in section(later, "changes") and "node2" in section(later, "changes")
    assert "→" in section(later, "before") and "unknown" not in section(later, "changes")
    assert "other times is unknown" in section(page(recording, "--since", "17:00"), "changes")


def test_what_an_input_cannot_show_is_unknown(days):
    from_a_history = page("--history", days / "defrag-1/history", "alice")
    from_a_log = page(days / "defrag-1/NegotiatorLog", "group_bio")
    for html, names in (
        (from_a_history, ("use", "before", "short", "idle", "changes", "waste")),
        (from_a_log, ("before", "waits", "idle", "changes", "waste")),
    ):
        assert [name for name in names if "is unknown" not in text_of(section(html, name))] == []


def test_time_that_the_input_lacks_is_not_drawn_as_idle(days, tmp_path):
    """The snapshot shows the whole pool's use for a few minutes of the log's day."""
    recording, hour = tmp_path / "day.negotop", ("--since", "12:00", "--until", "13:00")
    words = ("NegotiatorLog", "--pool", "hour-04", *hour, "--record", recording)
    negotop("report", *words, cwd=days / "defrag-1")
    html = page(recording, *hour)
    assert "The input covers only" in html.partition("</header>")[0]
    assert charted(html, "gap") < 20 < 80 < charted(html, "unknown")


def test_it_tells_of_waste_as_the_terminal_does(days, tmp_path):
    words = (measured(days / "scarce-1", tmp_path / "pool", carol=700), "--until", "11:00")
    told = " ".join(negotop("usage", *words, "--waste", "--no-replay").stdout.split())
    shown = text_of(section(page(*words), "waste"))
    assert re.search(r"At their peak.*? of carol\.", told)[0] in shown
    assert "as it was → if carol had asked for 896 MB" in shown and "The pool would" in shown


def test_it_replaces_only_its_own_page(tmp_path):
    save(tmp_path, [job("ann", 1, 0, 1), job("bob", 2, 0, 1)])
    out, history = tmp_path / "page.html", tmp_path / "history.ads"
    for name in ("ann", "bob"):
        assert negotop("usage", tmp_path, name, "--html", out).returncode == 0
    assert "nobody so called" in failure("usage", tmp_path, "eve", "--html", out)
    assert "<h1>bob</h1>" in out.read_text()
    before = history.read_bytes()
    for other in (history, tmp_path):
        assert "left alone" in failure("usage", tmp_path, "--html", other)
    assert "folder is missing" in failure("usage", tmp_path, "--html", tmp_path / "no/page.html")
    assert history.read_bytes() == before and not list(tmp_path.glob(".*"))


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
def test_in_a_browser(tmp_path):
    use = {"RequestMemory": 4000, "MemoryUsage": 100, "RemoteUserCpu": 100}
    save(tmp_path, [job(f"{EVIL}\u202e", 1, 0, 2, **use), job("bob", 2, 1, 2, queued=0, **use)])
    out = tmp_path / "page.html"
    assert negotop("usage", tmp_path, "--no-replay", "--html", out).returncode == 0
    wide, phone = seen_in(out, (1200, 360), LOOK)
    for seen in (wide, phone):
        assert f"{EVIL}\\u202e" in seen["text"] and "\u202e" not in seen["text"]
        assert not {"script", "img", "link", "iframe", "a"} & set(seen["tags"])
        assert (seen["fetched"], seen["overflow"]) == (0, 0)
        assert seen["chart"]["width"] > 250 and seen["chart"]["height"] > 30
    assert phone["label"] == wide["label"] > 10
    chromium(out, f"--print-to-pdf={tmp_path / 'page.pdf'}")
    assert 1 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "page.pdf").read_bytes())) <= 3
