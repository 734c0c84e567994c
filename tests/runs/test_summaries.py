"""What a summary must keep, on every page and in every format that shows it."""

from markdown_it import MarkdownIt

from support.commands import evalfolio
from support.runs import result, write_run
from support.sites import build


def test_the_score_at_worst_is_on_every_page_and_report_that_has_the_score():
    write_run("old", [1] * 10, variant="v")
    write_run("other", [1] * 10, variant="w")
    write_run("new", [*[1] * 8, 0, result("c009", None, status="error", error="HTTP 500")], variant="v", day=2)
    site = build()
    pages = ["runs/new.html", "compare.html", "trend.html", "diffs/old~new.html", "../../index.html"]
    shown = {page: (site / "suites/suite" / page).read_text(encoding="utf-8") for page in pages}
    for command in ("show", "export", "gate"):
        shown[command] = evalfolio(command, "new", "--format", "markdown").stdout
    assert [place for place, text in shown.items() if "1 unscored" not in text or "80.0%" not in text] == []


def test_outputs_in_a_markdown_table_stay_whole_in_their_column():
    outputs = ["<think>x</think></script> a|b @someone {{ x }}", "![a](x.png) ![b](y.png) score 0.9", "日本語 🙂 שלום"]
    for day, score in ((1, 1), (2, 0)):
        rows = [result(f"c{number}", score, output=text) for number, text in enumerate(outputs)]
        write_run(f"r{day}", rows, variant="v", day=day)
    text = evalfolio("gate", "v", "--format", "markdown", exit_code=1).stdout
    cells = [token.children for token in MarkdownIt("commonmark").enable("table").parse(text) if token.children]
    plain = ["".join(part.content for part in cell if part.type == "text") for cell in cells]
    assert "@someone" not in text
    assert set(outputs) <= {cell.replace("\u200b", "").replace("\u2060", "") for cell in plain}
