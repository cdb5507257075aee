// Keeps the page fresh without moving what the reader looks at, and turns a chart's zooms and picks
// into addresses. Every page is whole without it, but for its charts.
(function () {
  "use strict";

  const PERIOD_MS = 15000;
  const FOCUSABLE = "a, button, input, select, summary, [data-chart]";
  const all = (/** @type {string} */ selector) => [...document.querySelectorAll(selector)];
  const address = () => location.pathname + location.search;
  let shown = address();
  let latest = 0;
  let pressed = false;

  /** @param {Document} fresh */
  function show(fresh) {
    const focus = all(FOCUSABLE).findIndex((element) => element === document.activeElement);
    const open = all("details").map((element) => element.hasAttribute("open"));
    const scrolls = all(".wide, .map").map((element) => [element.scrollLeft, element.scrollTop]);
    const { scrollX, scrollY } = window;
    for (const selector of ["main", "#updated"]) {
      document.querySelector(selector)?.replaceWith(fresh.querySelector(selector) ?? "");
    }
    document.title = fresh.title;
    all("details").forEach((element, number) => element.toggleAttribute("open", open[number] ?? false));
    document.dispatchEvent(new Event("chartschanged"));
    all(".wide, .map").forEach((element, number) => element.scrollTo(scrolls[number]?.[0] ?? 0, scrolls[number]?.[1] ?? 0));
    const focused = all(FOCUSABLE)[focus];
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
    window.scrollTo(scrollX, scrollY);
  }

  // In the middle of dragging, selecting text, stepping through a chart or filling in a form.
  function isReaderBusy() {
    return pressed || getSelection()?.type === "Range" ||
      Boolean(document.querySelector("main :is(input, select, [data-chart]:focus-visible):focus") && document.hasFocus());
  }

  /** @param {boolean} asked  by the reader, rather than by the clock */
  async function load(asked) {
    const number = ++latest;
    const wanted = address();
    let fresh = null;
    const patience = new AbortController();
    setTimeout(() => patience.abort(), PERIOD_MS);
    try {
      const response = await fetch(wanted, { signal: patience.signal });
      if (response.status < 500) fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    } catch {
      // The banner says so.
    }
    if (number !== latest) return;
    const answered = Boolean(fresh?.querySelector("main"));
    document.querySelector("#stale")?.toggleAttribute("hidden", answered);
    if (!fresh || !answered || (!asked && isReaderBusy())) return;
    shown = wanted;
    show(fresh);
  }

  function refresh() {
    if (!document.hidden && !document.querySelector("[data-still]")) load(false);
  }

  /** @param {Event} event @param {string[]} names  of the params for the keys that it carries */
  async function follow(event, names) {
    if (!(event instanceof CustomEvent && event.target instanceof Element)) return;
    const url = new URL(event.target.closest("[data-link]")?.getAttribute("data-link") ?? "", document.baseURI);
    names.forEach((name, number) => url.searchParams.set(name, event.detail[number]));
    if (names.includes("from")) url.searchParams.delete("last");
    if (url.pathname !== location.pathname) {
      location.assign(url + (names.includes("run") ? "#run" : ""));
      return;
    }
    history.pushState(null, "", url);
    await load(true);
    if (names.includes("run")) document.querySelector("#run")?.scrollIntoView({ block: "nearest" });
  }

  document.addEventListener("chartzoom", (event) => follow(event, ["from", "to"]));
  document.addEventListener("chartpick", (event) => follow(event, ["run"]));
  document.addEventListener("pointerdown", () => (pressed = true));
  for (const type of ["pointerup", "pointercancel", "contextmenu"]) document.addEventListener(type, () => (pressed = false));
  document.addEventListener("visibilitychange", refresh);
  window.addEventListener("popstate", () => shown !== address() && load(true));
  setInterval(refresh, PERIOD_MS);
})();
