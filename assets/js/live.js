// Runs in progress: whether they have stalled, and reloading Home after each build under --watch.
(() => {
  const { h, fill, enhance, embedded } = evalfolio;
  const POLL_MS = 1500;

  enhance("[data-stalls]", (element) => {
    /** @type {string[]} */
    const times = embedded(element);
    const judge = () => {
      evalfolio.findAll("tr", evalfolio.find("tbody", element)).forEach((row, number) => {
        if (!(Date.now() > Date.parse(times[number]))) return;
        fill(row.cells[2], h("span.warn", { title: "No sign of life when this page was built, or since." }, "stalled"));
        fill(row.cells[row.cells.length - 1], "–");
      });
    };
    judge();
    setInterval(judge, POLL_MS);
  });

  enhance("[data-live]", async () => {
    const build = () => evalfolio.runScript(`live.js?${Date.now()}`);
    const seen = await build();
    const timer = setInterval(async () => {
      const latest = await build().catch(() => clearInterval(timer));
      if (latest && latest !== seen && !document.activeElement?.matches("input")) location.reload();
    }, POLL_MS);
  });
})();
