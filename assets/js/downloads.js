// The chosen cases' results with their full text, as CSV or JSON. The CSV is the one that `evalfolio export` writes.
(() => {
  const LITERALS = ["input", "expected", "output"];
  const TEXT_COLUMNS = ["run", "suite", "variant", "case", "repetition", "status", "tags", ...LITERALS, "error"];
  const MEASURES = ["latency_s", "input_tokens", "output_tokens", "cost_usd", "estimated_cost_usd"];
  const LINES_PER_PART = 500;

  function csvValue(value) {
    const isFloat = /^-?\d+[.e]/.test(value?.json);
    let text = String(isFloat ? Number(value.json) : evalfolio.format.text(value));
    if (
      /^(?:[\t\r]|\s*[=+\-@])/.test(text) &&
      typeof value !== "number" &&
      !isFloat &&
      !/^[+-]?\d+(\.\d+)?$/.test(text)
    )
      text = `'${text}`;
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }

  const csvLine = (values) => `${values.map(csvValue).join(",")}\r\n`;

  function csvFormat(metrics) {
    const perMetric = ["score", "reason"].flatMap((kind) => metrics.map((name) => `${kind}:${name}`));
    return {
      opening: `\ufeff${csvLine([...TEXT_COLUMNS, ...perMetric, ...MEASURES])}`,
      line: (result) =>
        csvLine([
          ...TEXT_COLUMNS.map((name) => (name === "tags" ? result.tags?.join(", ") : result[name])),
          ...[result.scores, result.reasons ?? {}].flatMap((values) =>
            metrics.map((name) => (Object.hasOwn(values, name) ? values[name] : null)),
          ),
          ...MEASURES.map((name) => result[name] ?? result.usage?.[name]),
        ]),
      closing: "",
    };
  }

  const JSON_FORMAT = {
    opening: '{"schema": "evalfolio.results.v1", "data": [\n',
    line(result, isFirst) {
      const text = (name, value) => (LITERALS.includes(name) && value?.json) || JSON.stringify(value);
      const fields = Object.entries(result).map(([name, value]) => `${JSON.stringify(name)}:${text(name, value)}`);
      return `${isFirst ? "" : ",\n"}{${fields.join(",")}}`;
    },
    closing: "\n]}\n",
  };

  async function published(run, index, row) {
    return {
      run: run.id,
      suite: run.suite,
      variant: run.variant,
      case: run.cases.ids[index],
      ...(await run.result(index, row)),
      repetition: run.repetition(row),
      status: run.status(row),
      scores: Object.fromEntries(run.metrics.map((metric) => [metric.name, metric.scores[row]])),
    };
  }

  evalfolio.csvLine = csvLine;

  /** Run by run, in stored order, so that each file of text is read once. */
  evalfolio.downloadResults = async (set, items, kind, task) => {
    const metrics = [...new Set(set.sides.flatMap(({ run }) => run.metrics.map(({ name }) => name)))];
    const format = kind === "csv" ? csvFormat(metrics) : JSON_FORMAT;
    const wanted = set.sides.flatMap(({ run, at }) =>
      items
        .flatMap((item) => run.rows(at[item]).map((row) => [run, at[item], row]))
        .sort((a, b) => run.positions[a[2]] - run.positions[b[2]]),
    );
    const parts = [format.opening];
    for (let start = 0; start < wanted.length; start += LINES_PER_PART) {
      const results = await Promise.all(wanted.slice(start, start + LINES_PER_PART).map((each) => published(...each)));
      if (task.cancelled) return;
      parts.push(new Blob(results.map((result, offset) => format.line(result, start + offset === 0))));
      task.onProgress(start / wanted.length);
    }
    const { run } = set.sides.at(-1);
    evalfolio.save(`${set.mode === "compare" ? run.suite : run.id}-cases.${kind}`, [...parts, format.closing]);
  };
})();
