"""Whatever a name or an output holds, it stays text, collides with nothing and stays inside the output folder."""

import csv
import io
import json
import os
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from evalfolio.runs.columns import content_hash
from support.commands import data_of, evalfolio
from support.runs import result, write_run
from support.sites import build, dead_links, download, readable_content, shown_cases, visit

MARKUP = (
    "=1+1 </script></title><x-evil>\"'><img src=evil.png> <a href='javascript:evil'>a</a> [b](javascript:evil) "
    "![c](evil.png) a|b @someone {{ 7*191 }} %{x} \x1b[31m[/red]\x00\u202e &amp; #a=b&c ../../../x"
)
NAMES = [MARKUP, "__proto__", "constructor", "Same", "same", "../..", "n" * 300]
MARKDOWN = MarkdownIt("commonmark").enable("table")


def rename(folder, header):
    """After the run is written, because these names are no folder names."""
    path = folder / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | header))


def write_hostile_store(name):
    """Every field that a user fills holds `name`, in runs that between them make every kind of page."""
    cases = [name, *(f"c{number}" for number in range(7))]
    for day, (variant, kind) in enumerate([(name, "sweep"), (name, "ablation"), ("other", "sweep")], 1):
        rows = [
            {
                **dict.fromkeys(["input", "expected", "prompt", "error"], name),
                "case": case,
                "output": f"{name} **{day}**",
                "scores": {name: int(day != 2), "second": 0.5},
                "reasons": {name: name},
                "tags": [name],
                "at": f"2026-01-0{day}T00:00:00Z",
                "usage": {"cost_usd": day},
                "events": [{"role": name, "content": name}, {"type": name}, {"type": "tool_call", "name": name}],
                "attachments": {name: name},
                "warnings": [name],
                "metadata": {name: name},
                "adversarial": {"category": name, "label": name, "severity": name, "frameworks": [name]},
            }
            for case in cases
        ]
        header = {
            "id": name if day == 1 else f"r{day}",
            "suite": name,
            "notes": name.replace("![c](evil.png)", ""),  # Notes are Markdown, where that is a link.
            "settings": {name: f"{name} {day}"},
            "metrics": {name: {"dimension": name}},
            "git": {"commit": name, "remote": "javascript:evil", "branch": name if day == 3 else None},
            "experiment": {"id": f"{name}{kind}", "name": name, "kind": kind, "factors": {name: f"{name}{day}"}},
            "manifest": name,
        }
        live = {"id": f"live{day}", "suite": "live", "monitor": {}, "experiment": None}
        rename(write_run(f"r{day}", rows, variant=variant, day=day), header)
        rename(write_run(f"live{day}", rows, variant=variant, day=day), header | live)
    version = {"number": 0, "status": name, "reason": name, "rationale": name, "diff": name, "window": [name]}
    lineage = {"schema": "evalfolio.lineage.v1", **dict.fromkeys(["id", "name", "suite", "status"], name)}
    Path("runs/lineage.json").write_text(json.dumps(lineage | {"id": f"{name}grown", "versions": [version]}))
    review = {"suite": name, "case": name, "reviewer": name, "note": name, "score": 0}
    work = content_hash([content_hash(f"{name} **1**"), [(name, None)], None])
    Path("runs/reviews").mkdir()
    Path("runs/reviews/r.jsonl").write_text(json.dumps(review | {"output_hash": f"{work:016x}"}))
    Path("evalfolio.toml").write_text(f"title = {json.dumps(name)}")


def live_markup(html):
    """The elements and addresses that came from `MARKUP`."""

    class Finder(HTMLParser):
        def handle_starttag(self, tag, attrs):
            addresses = [value or "" for name, value in attrs if name in ("href", "src")]
            if tag == "x-evil" or any(each.startswith(("javascript", "evil")) for each in addresses):
                found.append(self.get_starttag_text())

    found = []
    Finder().feed(html)
    return found


def assert_inert_csv(text):
    assert not [cell for row in csv.reader(io.StringIO(text, newline="")) for cell in row if cell.startswith("=")]


def assert_inert_markdown(text):
    assert (live_markup(MARKDOWN.render(text)), "@someone" in text, "\x1b" in text) == ([], False, False)
    for block in text.split("\n\n"):
        assert len({line.replace("\\|", "").count("|") for line in block.splitlines()}) == 1


def test_markup_stays_text_in_every_file_and_on_the_terminal():
    write_hostile_store(MARKUP)
    site = build("--strict")
    assert {"safety.html", "production.html"} <= {path.name for path in site.glob("*.html")}
    assert dead_links(site) == []
    assert "1337" not in "".join(path.read_text(encoding="utf-8") for path in site.rglob("*.md"))
    for path in site.rglob("*.html"):
        html = path.read_text(encoding="utf-8")
        assert (live_markup(html), "default-src 'none'" in html) == ([], True), path
    for path in site.rglob("*.svg"):
        assert live_markup(path.read_text(encoding="utf-8")) == []
    for path in site.rglob("*.csv"):
        assert_inert_csv(path.read_text(encoding="utf-8-sig"))
    for path in site.rglob("*.md"):
        assert_inert_markdown(path.read_text(encoding="utf-8"))
    commands = [["list"], ["show", "r2"], ["show", f"{MARKUP}sweep"], ["show", f"{MARKUP}grown"], ["trend", MARKUP]]
    for command in [*commands, ["compare", "r2", "r3"], ["gate", "r2"]]:
        shown = {
            kind: evalfolio(*command, "--format", kind, exit_code=int("gate" in command)).stdout
            for kind in ("text", "csv", "markdown")
        }
        assert not {"\x1b", "\x00", "\u202e"} & set(shown["text"])
        assert_inert_csv(shown["csv"])
        assert_inert_markdown(shown["markdown"])


@pytest.mark.parametrize(("name", "pattern"), [(MARKUP, "*.html"), ("__proto__", "*r2*.html")], ids=["markup", "proto"])
def test_every_kind_of_page_works_in_a_browser_and_runs_nothing(page, name, pattern):
    write_hostile_store(name)
    site = build("--strict")
    pages = [path for path in sorted(site.rglob(pattern)) if "live" not in path.parts and path.stem != "r3"]
    assert pages
    for path in pages:
        visit(page, path)
        for chart in page.locator(".chart:visible").all()[:1] if path.stem in ("trend", "compare") else []:
            chart.scroll_into_view_if_needed()
            chart.locator("svg").first.wait_for()
        if page.locator("[data-explorer]").count():
            shown_cases(page).filter(has_text=name[:9]).first.click()
            expect(page.locator(".detail")).to_contain_text(f"{name[-9:]} **")
        assert page.locator("x-evil, [src^=evil], [href^=javascript], .chart a").count() == 0, path


def test_the_single_file_runs_nothing_and_the_policy_stops_a_script_that_got_in(browser):
    write_hostile_store(MARKUP)
    for path in (build() / "index.html", build("--single-file", out="one.html")):
        assert live_markup(path.read_text(encoding="utf-8")) == []
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(path.as_uri())
            expect(page.locator("h1")).to_contain_text("<x-evil>")
            ran = page.evaluate("""async () => {
                document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = 1"}));
                document.body.insertAdjacentHTML("beforeend", "<img id=probe src=data:, onerror='window.ran = 2'>");
                await new Promise(done => document.getElementById("probe").addEventListener("error", done));
                return window.ran;
            }""")
            assert ran is None


def test_names_collide_with_nothing_and_lead_nowhere(monkeypatch, tmp_path):
    (work := tmp_path / "a/b/c").mkdir(parents=True)
    monkeypatch.chdir(work)
    names = [
        *NAMES,
        "con",
        "index",
        "index.html",
        "x",
        "x.json",
        "x.csv",
        "reviews",
        "site-packages",
        ".git",
        "é",
        "e\u0301",
    ]
    for number, name in enumerate(names):
        for kind in ("id", "suite"):
            rename(write_run(f"{kind}{number}", [1], day=None), {kind: name})
    site = build("--strict")
    evalfolio("import", "runs", "-o", "copy")
    runs = json.loads((site / "api/runs.json").read_bytes())["data"]
    reports = [json.loads((site / run["page"]).with_suffix(".json").read_bytes())["data"] for run in runs]
    assert [(each["suite"], each["id"]) for each in reports] == [(run["suite"], run["id"]) for run in runs]
    assert len(runs) == len(data_of("list", "copy")) == 2 * len(names)
    written = [path.relative_to(work).as_posix() for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.split("/")[0] for path in written} == {"runs", "site", "copy"}
    assert len({path.lower() for path in written}) == len(written)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
def test_a_files_name_is_text_even_in_another_encoding():
    Path("runs").mkdir()
    Path(os.fsdecode(b"runs/<x-evil>caf\xe9.csv")).write_text("case,score\na,1\n")
    assert data_of("list")[0]["variant"] == "<x-evil>caf\ufffd"
    assert live_markup((build("--strict") / "index.html").read_text(encoding="utf-8")) == []


def test_files_come_only_from_inside_their_run():
    Path("private.txt").write_text("PRIVATE")
    wanted = ["a/out.txt", "files/b/out.txt", "b\\win.txt"]
    unwanted = ["../../../../private.txt", str(Path("private.txt").resolve()), "link", "loop", "x" * 300, "a\0b", ""]
    folder = write_run("a", [result("c", 1, files=wanted + unwanted)]) / "files"
    for name in ("a/out.txt", "b/out.txt", "b/win.txt"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"in {name}")
    (folder / "link").symlink_to(Path("private.txt").resolve())
    (folder / "loop").symlink_to("loop")
    [row] = json.loads(evalfolio("export", "a").stdout)["data"]["results"]
    assert list(row["attachments"].values()) == ["in a/out.txt", "in b/out.txt", "in b/win.txt"]
    assert "PRIVATE" not in readable_content(build("--strict"))


def test_outputs_are_literal_and_searchable_when_built_in_a_locale_without_utf8(page):
    outputs = ["<think>x</think></script> a|b @someone {{ x }}", "![a](x.png) ![b](y.png) score 0.9", "日本語 🙂 שלום"]
    write_run(
        "a",
        [result(f"c{number}", 0, output=text) for number, text in enumerate([*outputs, "a\udc00b"])],
        variant=outputs[2],
    )
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    subprocess.run([sys.executable, "-m", "evalfolio", "build"], env=ascii_only, check=True, capture_output=True)
    report = Path("site/suites/suite/runs/a.html").resolve()
    assert outputs[2] in report.with_suffix(".md").read_text(encoding="utf-8")
    for number, text in enumerate([*outputs, "a\ufffdb"]):
        visit(page, report, f"#case=c{number}")
        expect(page.locator(".detail")).to_contain_text(text)
    page.keyboard.press("Escape")
    page.get_by_label("Search all text").fill("日本")
    expect(shown_cases(page)).to_have_text(["c2"])
    saved = download(page, page.get_by_role("button", name="↓ CSV"))
    assert (saved[0], outputs[2] in saved) == ("\ufeff", True)
