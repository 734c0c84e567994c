// A single-file site holds every page. `?page=` says which one to show in place of Home.
evalfolio.showEmbeddedPage = async () => {
  const { find, findAll } = evalfolio;
  const page = new URLSearchParams(location.search).get("page") ?? "index.html";
  if (page !== "index.html" && document.getElementById(`file:${page}`)) {
    const shown = new DOMParser().parseFromString(await evalfolio.loadText(page), "text/html");
    // A parser without scripts makes real elements of what is meant for readers without them.
    for (const element of findAll("noscript", shown)) element.remove();
    const logo = document.querySelector(".brand img");
    shown.querySelector(".brand img")?.removeAttribute("src");
    for (const part of ["header", "main"]) find(part).replaceWith(find(part, shown));
    if (logo) document.querySelector(".brand img")?.replaceWith(logo);
    document.title = shown.title;
  }
  for (const link of findAll("a")) {
    const written = link.getAttribute("href");
    if (written === null || /^(#|[a-z]+:)/i.test(written)) continue;
    const { pathname, hash } = new URL(written, `file:///${page}`);
    const path = pathname.slice(1);
    link.href = evalfolio.href(path) + hash;
    if (link.hasAttribute("download")) {
      link.addEventListener("click", async (event) => {
        event.preventDefault();
        evalfolio.save(path.slice(path.lastIndexOf("/") + 1), [await (await evalfolio.open(path)).blob()]);
      });
    }
  }
};
