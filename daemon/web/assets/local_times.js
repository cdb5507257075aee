// Shows times in the browser's zone, if the reader has asked for that. Pages come with times in UTC,
// written as "TIME UTC", as "TIME until TIME UTC", or alone in an element. A converted time has
// its offset.
(function () {
  "use strict";

  const SETTING = "benchwatch-times";
  const TIME = /(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?: UTC|(?= until \S+ \S+ UTC))|^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)$/g;
  /** @type {WeakMap<Node, string>} */
  const originals = new WeakMap();
  const root = document.documentElement;

  /** @param {string} text @param {Element} parent */
  function inLocalTime(text, parent) {
    if (parent.matches("th")) return text.replace(" (UTC)", "");
    return text.replace(TIME, (whole, ...parts) => {
      const time = Date.parse(`${parts[0] ?? parts[2]}T${parts[1] ?? parts[3]}Z`);
      if (Number.isNaN(time)) return whole;
      const east = -new Date(time).getTimezoneOffset();
      const clock = (/** @type {number} */ milliseconds) => new Date(milliseconds).toISOString().replace("T", " ");
      return `${clock(time + east * 60000).slice(0, 19)} ${east < 0 ? "-" : "+"}${clock(Math.abs(east) * 60000).slice(11, 16)}`;
    });
  }

  /** @param {Element} within */
  function convert(within) {
    const local = root.dataset.times === "local";
    const texts = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const node = texts.currentNode;
      const text = originals.get(node) ?? node.nodeValue ?? "";
      // These hold commands, names and what a result has recorded.
      if (!node.parentElement || node.parentElement.closest("code, h1, option, .facts")) continue;
      const shown = local ? inLocalTime(text, node.parentElement) : text;
      if (shown === node.nodeValue) continue;
      originals.set(node, text);
      node.nodeValue = shown;
    }
  }

  /** @param {boolean} local */
  function choose(local) {
    root.dataset.times = local ? "local" : "utc";
    const button = document.querySelector("#local-times");
    button?.removeAttribute("hidden");
    button?.setAttribute("aria-pressed", String(local));
    convert(document.body);
  }

  // A browser may forbid storage, and the choice then lasts for this page.
  /** @param {() => any} use */
  function withStorage(use) {
    try {
      return use();
    } catch {
      return null;
    }
  }

  document.querySelector("#local-times")?.addEventListener("click", () => {
    choose(root.dataset.times !== "local");
    withStorage(() => localStorage.setItem(SETTING, root.dataset.times ?? ""));
    document.dispatchEvent(new Event("chartschanged"));
  });
  document.addEventListener("textchanged", ({ target }) => {
    if (root.dataset.times === "local" && target instanceof Element) convert(target);
  });
  choose(withStorage(() => localStorage.getItem(SETTING)) === "local");
})();
