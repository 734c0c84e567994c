// Going through all of a case set's text, a few files at a time and keeping none: to search it, or to sort by it.
(() => {
  const AT_ONCE = 4;
  const SORT_LENGTH = 48;

  /** @typedef {{file: SitePath, itemAt: (place: number) => Item}} Use The item is -1 for a replaced result. */

  /**
   * For a sharded list: its files, each with the way from a place in it to the item.
   * @param {Side} side
   * @param {ShardList} list
   * @returns {Use[]}
   */
  function filesOf(side, list) {
    const { files, starts } = side.run.index.shards[list];
    const items = list === "inputs" || list === "heavyInputs" ? side.items : side.itemsByPosition;
    /** @type {Use[]} */
    const uses = files.map((file, number) => ({ file, itemAt: (place) => items[starts[number] + place] ?? -1 }));
    return uses.filter(({ file }) => file);
  }

  /**
   * Stops early once the task is cancelled.
   * @param {Use[]} files
   * @param {Task} task
   * @param {(text: string, uses: Use[]) => void} visit Called once for each file, however many runs share it.
   */
  async function scan(files, task, visit) {
    const queue = [...Map.groupBy(files, ({ file }) => file)];
    let next = 0;
    const worker = async () => {
      while (next < queue.length && !task.cancelled) {
        const [file, uses] = queue[next++];
        visit(await evalfolio.loadText(file), uses);
        if (!task.cancelled) task.onProgress(next / queue.length);
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, worker));
  }

  /** @type {(text: string) => (Result | null)[]} */
  const entriesIn = JSON.parse;

  /**
   * @param {unknown} value
   * @param {RegExp} pattern
   * @returns {boolean}
   */
  function holds(value, pattern) {
    if (typeof value === "string") return !value.startsWith("data:image/") && pattern.test(value);
    return typeof value === "object" && value !== null && Object.values(value).some((each) => holds(each, pattern));
  }

  /** Marks in `found` the items whose id or any text holds `query`, as they turn up. */
  evalfolio.search = async (set, query, found, task) => {
    const [pattern, asStored] = [query, JSON.stringify(query).slice(1, -1)].map((text) =>
      evalfolio.searchPattern(text),
    );
    if (!pattern || !asStored) return;
    set.ids.forEach((id, item) => {
      if (pattern.test(id)) found[item] = 1;
    });
    /** @type {ShardList[]} */
    const lists = ["results", "inputs", "heavyResults", "heavyInputs"];
    const files = lists.flatMap((name) => set.sides.flatMap((side) => filesOf(side, name)));
    await scan(files, task, (text, uses) => {
      if (!asStored.test(text)) return;
      entriesIn(text).forEach((entry, place) => {
        const { fingerprints, at, ...shown } = entry ?? {};
        if (holds(shown, pattern)) for (const { itemAt } of uses) if (itemAt(place) >= 0) found[itemAt(place)] = 1;
      });
    });
  };

  /** Per item, the start of its input, expected answer or output on these sides. */
  evalfolio.textStarts = async (sides, field, task) => {
    const starts = new Array(sides[0].caseNumbers.length).fill(null);
    const files = sides.flatMap((side) => filesOf(side, field === "output" ? "results" : "inputs"));
    await scan(files, task, (text, uses) => {
      entriesIn(text).forEach((entry, place) => {
        // Copied by splitting, since a slice would keep the whole file's text alive.
        const start = [...evalfolio.format.text(entry?.[field]).slice(0, SORT_LENGTH).toLowerCase()].join("");
        for (const { itemAt } of uses) if (itemAt(place) >= 0) starts[itemAt(place)] ??= start || null;
      });
    });
    return starts;
  };
})();
