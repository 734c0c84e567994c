"""Suite health on Compare, and partial credit in the case table."""

import random
from urllib.parse import urlencode

from playwright.sync_api import expect

from support.runs import result, write_run
from support.sites import build, chip_counts, shown_cases, table_rows, visit

COMPARE = "suites/suite/compare"


def health_on(page):
    names = ["Agreement", "Cases", "Share"]
    rows = page.locator("#health tbody tr").all()
    return [dict(zip(names, row.locator("td").all_text_contents(), strict=True)) for row in rows]


def test_health_follows_the_chosen_variants_and_its_counts_are_the_filters(page):
    rng, chosen = random.Random(0), ["v0", "v2", "v3"]
    for variant in (f"v{number}" for number in range(6)):
        rows = [
            result(
                f"c{case}",
                rng.choice([case % 2] * 7 + [0, 0.5, 1, None]),
                repetition=repetition,
                input="reworded" if case < 4 and variant == "v2" else "question",
            )
            for case in [*range(4), *rng.sample(range(4, 60), 54)]
            for repetition in range(rng.randint(1, 2))
        ]
        write_run(variant, rows)
        if variant in chosen:
            write_run(variant, rows, store="chosen")
    site, of_chosen = build(), table_rows(build("chosen", out="small"), COMPARE, "health")
    visit(page, site / f"{COMPARE}.html")
    assert health_on(page) == table_rows(site, COMPARE, "health") != of_chosen

    visit(page, site / f"{COMPARE}.html", "#" + urlencode({"variant": chosen}, doseq=True))
    expect(page.locator("#health h2")).to_have_text("Suite health among 3 variants")
    assert health_on(page) == of_chosen
    assert len(of_chosen) == 4
    chips = chip_counts(page)
    assert [str(chips[kind]) for kind in ("all", "split", "none")] == [row["Cases"] for row in of_chosen[:3]]
    for row in of_chosen:
        page.locator("#health").get_by_role("link", name=row["Agreement"]).click()
        expect(page.locator(".case-count")).to_have_text(f"{row['Cases']} of {chips['']} cases")

    page.evaluate("evalfolio.view.set({variant: 'v1'})")
    expect(page.locator("#health h2")).to_have_text("Suite health among 1 variant")
    assert {(row["Cases"], row["Share"]) for row in health_on(page)} == {("0", "–")}


def test_partial_credit_is_neither_a_tick_nor_a_cross(page):
    write_run("old", [1, 1, 1], variant="v")
    write_run("new", [1, result("c001", 0.5, reasons={"correct": "half of it"}), 0], variant="v", day=2)
    visit(page, build() / "suites/suite/runs/new.html", "#sort=outcome")
    expect(page.locator(".case-row .outcome")).to_have_text(["✗ fail", "± partly", "✓ pass"])
    expect(page.locator(".case-row .outcome.warn")).to_have_text(["± partly"])
    page.get_by_role("button", name="Partly 1").click()
    expect(shown_cases(page)).to_have_text(["c001"])
    shown_cases(page).click()
    expect(page.locator(".history a.warn")).to_have_text(["±"])
    expect(page.locator(".detail section").first).to_contain_text("correct: partlyhalf of it")
