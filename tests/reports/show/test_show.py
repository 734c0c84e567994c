import csv
import io
import sys
from pathlib import Path

import pytest
from defusedxml import ElementTree
from rich.cells import cell_len

from support.agent_formats import lab_lineage, save
from support.commands import data_of, evalfolio
from support.runs import result, write_run
from support.suites import write

LONG = "provider/some-very-long-model-name-2026-01-01|temperature=0.7"


@pytest.fixture
def experiment():
    for position, (name, scores) in enumerate({"small": (4, 6), "large": (8, 9)}.items()):
        spent = {"usage": {"input_tokens": 100, "output_tokens": 7, "cost_usd": 0.01 * (position + 1)}}
        spent |= {"grading_usage": {"input_tokens": 900, "cost_usd": 0.002}, "latency_s": 1.23456}
        results = [
            result(case, None, scores={"final": score, "task": score - 1}, reused=reused, **spent, warnings=warnings)
            for case, score, reused, warnings in zip("xy", scores, (["run"], []), (["slow"], []), strict=True)
        ]
        metrics = {"final": {"range": [0, 10]}, "task": {"range": [0, 10], "dimension": True}}
        header = {"id": "exp-123", "name": "trial", "position": position}
        write_run(f"{name}-001", results, variant=name, metrics=metrics, experiment=header)


def lines_of(*args):
    return [" ".join(line.split()) for line in evalfolio(*args).stdout.splitlines()]


def test_an_experiment_shows_costs_matrix_cases_variants_dimensions_and_ranking(experiment):
    lines = lines_of("show", "trial")
    assert {"Run cost $0.0600", "Grading cost $0.00800", "Total cost $0.0680", "Ranking"} <= set(lines)
    assert "x ✗ 4.00 ✓ 8.00" in lines
    assert "x small ✗ 4.00 1.23 s 100/7 $0.0120 1 $0.0100 $0.00200 reused executed" in lines
    assert "2 large 8.50 1.23 s 200/14 $0.0440 1 $0.0400 $0.00400 2 1 executed, 1 reused 2 executed" in lines
    assert "task large ███████████████░░░░░ 7.50" in lines


def test_json_and_csv_hold_each_case_rounded_and_with_its_files(experiment):
    folder = write_run("other", [result("x", 1 / 3, files=["x.diff"])])
    write(folder / "files" / "x.diff", "+")
    [case] = data_of("show", "other")["by_case"]
    assert (case["score"], case["path"], case["files"]) == (0.33333, str(folder), [str(folder / "files" / "x.diff")])
    assert (case["total_cost_usd"], case["run_stage"]) == (None, None)
    rows = list(csv.DictReader(io.StringIO(evalfolio("show", "trial", "--format", "csv").stdout)))
    assert [(row["score"], row["latency_s"], row["total_cost_usd"]) for row in rows[::3]] == [
        ("4", "1.2346", "0.012"),
        ("9", "1.2346", "0.022"),
    ]


@pytest.mark.parametrize(
    ("name", "title"),
    [
        *((name, "Experiment trial") for name in ("exp-123", "exp", "trial", "runs/suite")),
        *((name, "small on suite") for name in ("small", "small-0", "runs/suite/small-001")),
        *((name, "Grow keeper") for name in ("keeper", "grow_", "runs/grown", "runs/grown/lineage.json")),
    ],
)
def test_things_are_found_by_id_prefix_name_or_path(experiment, name, title):
    save("runs/grown/lineage.json", lab_lineage())
    assert lines_of("show", name)[0] == title


def test_an_unknown_or_ambiguous_name_is_explained(experiment):
    assert "Did you mean 'trial'?" in evalfolio("show", "trail", exit_code=2).stderr
    write_run("export-1", [1])
    assert "Give more of the id" in evalfolio("show", "exp", exit_code=2).stderr


def test_a_table_of_several_variants_is_shown_as_their_ranking():
    write("t.csv", "case,model,score\nx,a,1\ny,a,1\nx,b,0\ny,b,1\n")
    assert "x ✓ ✗" in lines_of("show", "t.csv")


def test_a_long_table_is_shortened_to_its_weakest_cases_and_says_so():
    write_run("a", [1] * 99 + [0])
    lines = lines_of("show", "a")
    assert lines[lines.index("Cases, weakest first") + 3] == "c099 ✗"
    assert "Not shown: 80 more rows. --format json has all." in lines
    assert len(data_of("show", "a")["by_case"]) == 100


def test_runs_without_results_or_scores_and_experiments_across_suites_are_shown():
    write_run("empty", [], status="running", experiment="e")
    write_run("stated", [], reported={"correct": 0.5}, experiment="e")
    write_run("bare", [{"case": "x", "output": "hi"}], suite="other", experiment="e")
    write_run("scored", [1, 0], suite="other", experiment="e")
    for name in ("empty", "stated", "bare", "e"):
        for output_format in ("json", "csv", "markdown"):
            evalfolio("show", name, "--format", output_format)
            evalfolio("export", name, "--format", output_format)
    assert "x unscored –" in lines_of("show", "e")


@pytest.mark.parametrize("width", [50, 80])
@pytest.mark.parametrize("command", [["list"], ["trend"], ["compare", f"{LONG}0", f"{LONG}1"], ["show", "e"]])
def test_every_command_fits_the_terminal_with_long_names(monkeypatch, command, width):
    monkeypatch.setenv("COLUMNS", str(width))
    for day in range(4):
        scores = [result(f"{'长' * 30}{case}", None if case == day else case % 2, tags=[LONG]) for case in range(12)]
        write_run(f"{'r' * 40}-{day}", scores, variant=f"{LONG}{day % 2}", day=day + 1, experiment="e")
    text = evalfolio(*command).stdout
    assert not [line for line in text.splitlines() if cell_len(line) > width or line != line.rstrip()]
    assert "54.5%" in text
    if command == ["list"] and width == 80:
        assert f"{'r' * 40}-3" in text
        assert "28.0% to 78.7%" in text


def test_in_a_pipe_each_row_is_one_line(monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    write_run("r" * 60, [1, 0], variant=LONG)
    [row] = [line for line in lines_of("list") if "r" * 60 in line]
    assert LONG in row
    assert "50.0%" in row


def test_colour_is_for_terminals_that_want_it_and_never_comes_from_the_data(monkeypatch):
    write_run("a", [result("\x1b]0;x\x07[red]\ty\r", 1)], variant="\x1b[2Jv")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    coloured = evalfolio("show", "a").stdout
    assert "\x1b[32m✓" in coloured
    assert "\x1b[2J" not in coloured
    monkeypatch.setenv("NO_COLOR", "1")
    plain = evalfolio("show", "a").stdout
    assert plain.replace("\n", "").isprintable()
    assert "[red]" in plain


def test_the_chart_is_drawn_with_its_labels_and_footnote(experiment):
    pytest.importorskip("kaleido")
    shown = evalfolio("show", "trial", "--chart", "out/c.svg", "--chart-footnote", "<b>$1$</b>", "--format", "json")
    if "needs Chrome" in shown.stderr:
        pytest.skip("no Chrome to draw with")
    assert {"small", "large", "<b>$1$</b>"} <= set(ElementTree.parse("out/c.svg").getroot().itertext())
    assert shown.stdout == evalfolio("show", "trial", "--format", "json").stdout


def test_without_the_extra_the_report_still_prints(experiment, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    shown = evalfolio("show", "trial", "--chart", "c.png")
    assert 'pip install ".[chart]"' in shown.stderr
    assert "Ranking" in shown.stdout
    assert not Path("c.png").exists()


def test_without_a_browser_the_report_still_prints(experiment, monkeypatch):
    chromium = pytest.importorskip("choreographer.browsers").Chromium
    monkeypatch.setattr(chromium, "find_browser", lambda *args, **options: None)
    shown = evalfolio("show", "trial", "--chart", "c.png")
    assert "needs Chrome" in shown.stderr
    assert "Ranking" in shown.stdout


def test_a_chart_needs_a_known_suffix_and_something_to_plot():
    write_run("a", [1, 0])
    assert ".png or .svg" in evalfolio("show", "a", "--chart", "c.gif", exit_code=2).stderr
    assert "cost, tokens or latency" in evalfolio("show", "a", "--chart", "c.png").stderr
