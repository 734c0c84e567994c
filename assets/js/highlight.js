// Marking what was searched for in the open case.
(() => {
  const MAX_MARKS = 500;

  /** The search as a pattern that ignores case; null without a search. */
  evalfolio.searchPattern = (query = evalfolio.view.get("q").trim(), flags = "i") =>
    query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags) : null;

  evalfolio.highlightMatches = (element) => {
    const pattern = evalfolio.searchPattern(undefined, "gi");
    const marks = new Highlight();
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (pattern && marks.size < MAX_MARKS && walker.nextNode()) {
      for (const match of (walker.currentNode.nodeValue ?? "").matchAll(pattern)) {
        const range = new Range();
        range.setStart(walker.currentNode, match.index);
        range.setEnd(walker.currentNode, match.index + match[0].length);
        if (marks.add(range).size >= MAX_MARKS) break;
      }
    }
    CSS.highlights.set("match", marks);
  };
})();
