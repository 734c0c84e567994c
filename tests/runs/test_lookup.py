"""Runs named as people type them."""

import json
from pathlib import Path

import pytest

from evalfolio import load
from evalfolio.errors import SelectionError
from support.agent_formats import save
from support.commands import data_of, evalfolio
from support.runs import write_run

VARIANTS = ["Ant-5 (medium)", "Ant-5 mini (medium)", "Bee 4.5 Large", "Bee 4 Large", "acme/cat", "lab/dog", "zoo/dog"]


@pytest.fixture
def library():
    return load(save("zoo.csv", "model,id,score\n" + "".join(f"{variant},q1,1\n" for variant in VARIANTS)))


@pytest.mark.parametrize(("name", "place"), [("ant-5", 0), ("ant-5-mini", 1), ("Bee Large 4.5", 2), ("CAT", 4)])
def test_a_variant_is_found_by_a_shorter_name(library, name, place):
    assert library.find_run(name).variant == VARIANTS[place]


@pytest.mark.parametrize("name", ["dog", "Bee Large"])
def test_a_short_name_of_several_variants_is_refused(library, name):
    with pytest.raises(SelectionError, match="matches 2 runs"):
        library.find_run(name)


def test_a_short_name_takes_a_branch_too(library):
    assert library.find_run("Bee Large 4.5@main").variant == "Bee 4.5 Large"
    with pytest.raises(SelectionError, match="no run on the branch '4'"):
        library.find_run("Bee Large@4")


def test_a_folder_named_like_a_variant_does_not_undo_the_choice_of_suite():
    Path("bot").mkdir()
    for suite in ("maths", "prose"):
        write_run(f"of-{suite}", [1], suite=suite, variant="bot")
    assert data_of("show", "bot", "--suite", "prose")["id"] == "of-prose"
    assert data_of("show", "./runs", "--suite", "prose")["id"] == "of-prose"


def test_a_grows_trials_are_found_by_id_and_never_by_variant():
    trial = {"id": "growing", "kind": "grow"}
    write_run("bot-trial-1", [1], variant="bot", day=2, experiment=trial)
    for command in ("show", "gate", "export"):
        assert "only as trials of a grow" in evalfolio(command, "bot", exit_code=2).stderr
    assert data_of("show", "bot-trial-1")["id"] == data_of("show", "bot-tr")["id"] == "bot-trial-1"

    write_run("whole", [1], variant="bot")
    assert [load().find_run(name).id for name in ("bot", "BOT", "bot@main")] == ["whole"] * 3


def test_a_lineage_that_is_named_by_its_path_is_shown_without_text_too():
    lineage = {"schema": "evalfolio.lineage.v1", "id": "l1", "name": "grown", "suite": "suite", "status": "done"}
    versions = [{"number": 0, "status": "initial", "rationale": "Some private words"}]
    save("grown-here/lineage.json", json.dumps(lineage | {"versions": versions}))
    write_run("other", [1])
    assert "private words" in evalfolio("show", "grown-here", "--format", "json").stdout
    Path("evalfolio.toml").write_text("text = false")
    assert "private words" not in evalfolio("show", "grown-here", "--format", "json").stdout
