// Reviewing results in random order, with nothing on screen that tells the variant or the grade.

class BlindReview {
  /** @type {ReviewForm | null} */
  form = null;
  dialog = evalfolio.h("dialog.blind", { "aria-label": "Blind review" });
  /** @type {Attempt[]} */
  sample = [];
  /**
   * What the sample was drawn from.
   * @type {{seed: string, items: Item[]} | undefined}
   */
  source;

  /** @param {Explorer} explorer */
  constructor(explorer) {
    this.explorer = explorer;
    document.body.append(this.dialog);
  }

  start() {
    evalfolio.view.set({ blind: crypto.getRandomValues(new Uint32Array(1))[0] || 1, item: null, case: null });
  }

  /** @param {number} by */
  step(by) {
    const place = Number(evalfolio.view.get("item")) + by;
    if (place >= 0 && place < this.sample.length) evalfolio.view.set({ item: place }, { replace: true });
  }

  /** @param {CaseSet} set */
  async show(set) {
    const { h, fill, button, view, text, parts, detailSection } = evalfolio;
    const { items } = this.explorer;
    const seed = view.get("blind");
    this.form = null;
    // Until a search has ended, the sample would not be the one that the seed stands for.
    if (!seed || !items.length || this.explorer.tasks.has("search")) return this.dialog.close();
    if (this.source?.seed !== seed || this.source.items !== items) {
      const results = items.flatMap((item) =>
        set.sides.flatMap(({ run, metric, caseNumbers }) =>
          run.rows(caseNumbers[item]).map((row) => ({ run, metric, caseNumber: caseNumbers[item], row })),
        ),
      );
      this.source = { seed, items };
      this.sample = shuffled(results, Number(seed));
    }
    const wanted = view.get("item");
    const place = Math.min(Math.max(0, Number(wanted) || 0), this.sample.length - 1);
    const { run, caseNumber, row } = this.sample[place];
    const shown = { ...this.sample[place], result: await run.result(caseNumber, row) };
    if (view.get("item") !== wanted || view.get("blind") !== seed) return;
    this.form = evalfolio.reviewForm(shown, { onGraded: () => this.step(1) });
    const head = h(
      "div.detail-title",
      null,
      h(
        "div.detail-name",
        null,
        h("h2", null, `Blind review: ${place + 1} of ${this.sample.length}`),
        h("small", null, "In random order, so you can stop at any point."),
      ),
      h(
        "span.actions",
        null,
        button("Back", () => this.step(-1)),
        button("Skip", () => this.step(1)),
        button("Done", () => view.set({ blind: null, item: null })),
      ),
    );
    const body = h(
      "div.detail-body",
      { tabindex: 0, role: "group", "aria-label": "The result" },
      detailSection("Input", text.literal(shown.result.input)),
      h(
        "div.sides",
        null,
        detailSection("Expected", text.literal(shown.result.expected)),
        detailSection("Output", parts.output(shown)),
      ),
      detailSection("Code diff", parts.patch(shown)),
      detailSection("Transcript", evalfolio.transcript(shown.result.events?.filter(({ type }) => type !== "note"))),
    );
    fill(this.dialog, h("div.detail-head", null, head), body, this.form.element);
    if (!this.dialog.open) this.dialog.showModal();
    body.focus();
  }
}

/**
 * The order depends on the seed alone, so a reload goes on where the reviewer was.
 * @param {Attempt[]} list
 * @param {number} seed
 */
function shuffled(list, seed) {
  let state = seed;
  for (let end = list.length; end > 1; end--) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    const pick = Math.floor((state / 2 ** 32) * end);
    [list[pick], list[end - 1]] = [list[end - 1], list[pick]];
  }
  return list;
}

evalfolio.BlindReview = BlindReview;
