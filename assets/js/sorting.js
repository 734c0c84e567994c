// Ordering a hundred thousand items within a few frames: everything is sorted as plain numbers.
(() => {
  /** Stable, with unknown values last in either direction. `numberOf` gives an item's number, or null. */
  evalfolio.sortItems = (items, numberOf, descending) => {
    const keys = new Float64Array(items.length);
    for (let place = 0; place < items.length; place++) {
      const number = numberOf(items[place]);
      keys[place] = number == null ? Infinity : descending ? -number : number;
    }
    const sorted = keys.toSorted();
    const taken = new Int32Array(items.length);
    const result = new Array(items.length).fill(0);
    for (let place = 0; place < items.length; place++) {
      const first = firstPlace(sorted, keys[place]);
      result[first + taken[first]++] = items[place];
    }
    return result;
  };

  /**
   * @param {Float64Array} sorted
   * @param {number} key
   */
  function firstPlace(sorted, key) {
    let low = 0;
    for (let high = sorted.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (sorted[middle] < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Each text's rank, or null for none. Numbers within text count as numbers, so "case-9" is before "case-10". */
  evalfolio.rankTexts = (texts) => {
    const keys = texts.map((text) => withNumberLengths(text ?? ""));
    /** @type {number[]} */
    const order = [];
    for (let index = 0; index < keys.length; index++) if (keys[index]) order.push(index);
    order.sort((a, b) => (keys[a] < keys[b] ? -1 : keys[a] === keys[b] ? 0 : 1));
    const ranks = new Array(texts.length).fill(null);
    order.forEach((index, place) => {
      ranks[index] = place && keys[index] === keys[order[place - 1]] ? ranks[order[place - 1]] : place;
    });
    return ranks;
  };

  /** @param {string} text */
  function withNumberLengths(text) {
    return text.replace(/\d+/g, (digits) => String.fromCharCode(48 + digits.length) + digits);
  }
})();
