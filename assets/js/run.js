// One run's index, and the way from a case or result to its text.
(() => {
  const entry = (list, index) => evalfolio.shards.entry(list, index);
  const digitAt = (digits, index) => digits.charCodeAt(index) - 48;

  async function whole(light, heavy, index) {
    const found = await entry(light, index);
    return (found?.heavy ? await entry(heavy, index) : found) ?? {};
  }

  /** Cases are numbered in id order, and rows (results) by case and then repetition. */
  class Run {
    static async load(path, casesFile) {
      if (casesFile) evalfolio.load(casesFile).catch(() => {});
      const index = await evalfolio.load(path);
      return new Run(index, await evalfolio.load(index.layout.cases_file));
    }

    constructor(index, cases) {
      Object.assign(this, index);
      this.cases = cases;
      this.positions = new Int32Array(index.positionSteps);
      for (let row = 1; row < this.positions.length; row++) this.positions[row] += this.positions[row - 1];
      this.reviewsByRow = Map.groupBy(index.reviews, (review) => review.row);
      this.hasInputs = index.layout.has_text && cases.inputHashes.some(Boolean);
      this.hasExpected = index.layout.has_text && cases.expectedHashes.some(Boolean);
    }

    metric(name) {
      return this.metrics.find((metric) => metric.name === name);
    }

    firstRow(index) {
      return this.firstRows ? this.firstRows[index] : index;
    }

    rows(index) {
      const rows = [];
      for (let row = this.firstRow(index); index >= 0 && row < this.firstRow(index + 1); row++) rows.push(row);
      return rows;
    }

    mean(metric, index) {
      return metric && index >= 0 ? (metric.means ?? metric.scores)[index] : null;
    }

    outcome(metric, index) {
      return index < 0 ? null : this.outcomeNames[metric ? digitAt(metric.outcomes, index) : 0];
    }

    rowOutcome(metric, row) {
      if (!metric) return "unscored";
      return this.outcomeNames[digitAt(metric.resultOutcomes ?? metric.outcomes, row)];
    }

    /** The repetition that best shows a case: the first with this outcome, else the first. */
    tellingRow(metric, index, outcome = "fail") {
      const rows = this.rows(index);
      return rows.find((row) => this.rowOutcome(metric, row) === outcome) ?? rows[0];
    }

    status(row) {
      return this.statusNames[digitAt(this.statuses, row)];
    }

    repetition(row) {
      return this.repetitions?.[row] ?? 0;
    }

    /** Of the output alone, where the work also has tool calls or a diff. */
    outputHash(row) {
      return this.outputs?.[row] ?? Number.parseInt(this.workHash(row).slice(8), 16);
    }

    workHash(row) {
      return this.work?.slice(16 * row, 16 * row + 16) ?? "0".repeat(16);
    }

    tags(index) {
      return this.cases.cohorts.filter(([, members]) => members.includes(index)).map(([tag]) => tag);
    }

    /** Every case's tags, as one text each. */
    allTags() {
      const texts = new Array(this.cases.ids.length).fill("");
      for (const [tag, members] of this.cases.cohorts)
        for (const index of members) texts[index] += texts[index] ? `, ${tag}` : tag;
      return texts;
    }

    isPreviewLoaded(index, row) {
      const { isLoaded } = evalfolio.shards;
      return isLoaded(this.layout.inputs, index) && isLoaded(this.layout.results, this.positions[row]);
    }

    /** Enough of one field for a table row. Long text is cut short, and ends in an ellipsis. */
    async preview(index, row, field) {
      const [given, result] = await Promise.all([
        field === "output" ? null : entry(this.layout.inputs, index),
        entry(this.layout.results, this.positions[row]),
      ]);
      return {
        text: evalfolio.format.text({ ...given, ...result }[field]),
        error: field === "output" && result?.error,
      };
    }

    async result(index, row) {
      const { inputs, heavy_inputs, results, heavy_results } = this.layout;
      const [given, result] = await Promise.all([
        whole(inputs, heavy_inputs, index),
        whole(results, heavy_results, this.positions[row]),
      ]);
      return this.configured({ ...given, ...result }, row);
    }

    /** Text is published as stored, so that a change of settings does not rewrite it. The index has the rest. */
    configured(result, row) {
      if (result.reasons) {
        const aliases = new Map(this.metricAliases);
        const reasons = Object.entries(result.reasons).map(([name, reason]) => [aliases.get(name) ?? name, reason]);
        result.reasons = Object.fromEntries(reasons);
      }
      const estimate = this.estimatedCosts?.[row];
      if (estimate != null) result.usage = { ...result.usage, estimated_cost_usd: estimate };
      return result;
    }

    /** The output as HTML, if the build rendered it. */
    async renderedOutput(row) {
      return this.rendered ? entry(this.rendered, this.positions[row]) : null;
    }
  }

  evalfolio.Run = Run;
})();
