"""Runs named as people type them."""

import pytest

from evalfolio import load
from evalfolio.errors import SelectionError
from support.agent_formats import save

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
