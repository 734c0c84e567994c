// Writing single values, digit for digit as `render/numbers.py` does. The units, marks and tones come from the build.
(() => {
  /** @type {Map<string, Intl.NumberFormat>} */
  const formats = new Map();

  /**
   * Rounds as Python does: the value's own digits, with an exact half going to the even one.
   * @param {number} value
   * @param {Intl.NumberFormatOptions} options
   */
  function rounded(value, options) {
    const key = JSON.stringify(options);
    const format = formats.get(key) ?? new Intl.NumberFormat("en-US", { ...options, roundingMode: "halfEven" });
    formats.set(key, format);
    // Given a number, Intl would round its shortest spelling, such as 2.675 for 2.67499….
    return format.format(/** @type {`${number}`} */ (value.toPrecision(100)));
  }

  /**
   * Like Python's `,.3f`.
   * @param {number} value
   * @param {number} decimals
   */
  function fixed(value, decimals) {
    const places = Math.min(decimals, 100);
    return rounded(value, { minimumFractionDigits: places, maximumFractionDigits: places });
  }

  /**
   * Like Python's `.3g`.
   * @param {number} value
   * @param {number} digits
   */
  function general(value, digits) {
    const [mantissa, power] = rounded(value, { notation: "scientific", maximumSignificantDigits: digits }).split("E");
    const exponent = Number(power);
    if (exponent >= -4 && exponent < digits) return String(Number(`${mantissa}e${exponent}`));
    return `${mantissa}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
  }

  /**
   * To so many significant digits, and without an exponent unless the value is extreme.
   * @param {number} value
   * @param {number} digits
   */
  function plain(value, digits) {
    const size = Math.abs(value);
    if (size < 1e-6 || size >= 1e15) return general(value, digits);
    return rounded(value, { maximumFractionDigits: Math.max(0, digits - 1 - Math.floor(Math.log10(size))) });
  }

  /**
   * 99.96% is not 100%, and a rate just clear of 0 must not read as 0.
   * @param {number} rate
   */
  function percentage(rate) {
    const edge = Math.min(rate, Math.abs(1 - rate));
    if (edge < 1e-9 || edge >= 0.0005) return fixed(100 * rate, 1);
    return fixed(100 * rate, edge >= 0.00005 ? 2 : 3);
  }

  /**
   * @param {number} value
   * @param {Scale} scale
   */
  function isNoise(value, { range }) {
    return Math.abs(value) <= evalfolio.vocabulary.noisePerSpan * ((range && range[1] - range[0]) || 1);
  }

  /**
   * @param {number} value
   * @param {Scale} scale
   */
  function magnitude(value, scale) {
    const size = Math.abs(value);
    if (scale.isRate) return percentage(size);
    if (scale.decimals === null) return plain(size, 4);
    const text = fixed(size, scale.decimals);
    const isLostByRounding = Number(text) === 0 && !isNoise(value, scale);
    return isLostByRounding ? general(size, 2) : text;
  }

  /**
   * @param {number} value
   * @param {Scale} scale
   * @param {string} plus
   */
  function signed(value, scale, plus) {
    if (isNoise(value, scale)) return magnitude(value, scale);
    return (value < 0 ? "−" : plus) + magnitude(value, scale);
  }

  /** @param {string} outcome */
  const styleOf = (outcome) => evalfolio.vocabulary.outcomes.find(({ name }) => name === outcome);

  evalfolio.format = {
    grouped: (value) => (value === null ? evalfolio.vocabulary.unknown : fixed(value, 0)),
    count: (number, noun) => `${fixed(number, 0)} ${noun}${number === 1 ? "" : "s"}`,
    score(value, scale) {
      if (value === null) return evalfolio.vocabulary.unknown;
      return signed(value, scale, "") + (scale.isRate ? "%" : "");
    },
    percent: (value) => (value === null ? evalfolio.vocabulary.unknown : `${percentage(value)}%`),
    change: (value, scale) => signed(value, scale, "+") + (scale.isRate ? " points" : ""),
    seconds(value) {
      const { unknown, timeUnits } = evalfolio.vocabulary;
      if (value === null) return unknown;
      if (value === 0) return "0 s";
      const unit = timeUnits.find(({ fromSeconds }) => value >= fromSeconds) ?? timeUnits[timeUnits.length - 1];
      const amount = (value * unit.parts) / unit.seconds;
      return `${unit.decimals === null ? plain(amount, 3) : fixed(amount, unit.decimals)} ${unit.symbol}`;
    },
    usd(value) {
      if (value === null) return "unknown";
      if (value === 0 || value >= 1) return `$${fixed(value, 2)}`;
      const forThreeDigits = 2 - Math.floor(Math.log10(Math.abs(value)));
      return `$${fixed(value, Math.max(2, Math.min(8, forThreeDigits)))}`;
    },
    text: (literal) => (typeof literal === "object" ? literal?.json : literal) ?? "",
    mark: (outcome) => styleOf(outcome)?.mark ?? "",
    tone: (outcome) => styleOf(outcome)?.tone ?? "muted",
  };
})();
