// Keeps the page fresh without moving what the reader looks at, and turns a chart's zooms and picks
// into addresses. Every page is whole without it, but for its charts.
(function () {
  "use strict";

  const PERIOD_MS = 15000;
  const TYPING_MS = 5000;
  const FOCUSABLE = "a, button, input, select, summary, [data-chart], [tabindex]";
  const all = (/** @type {string} */ selector) => [...document.querySelectorAll(selector)];
  const address = () => location.pathname + location.search;
  let shown = address();
  let latest = 0;
  let pressed = false;
  let typed = -Infinity;

  /** What an element is, whatever has come or gone around it. @param {Element} element */
  function nameOf(element) {
    const own = ["id", "data-key", "href", "name", "action"].map((name) => element.getAttribute(name)).find(Boolean);
    const around = element.parentElement?.closest("[id], [data-key]");
    return [around?.id, around?.getAttribute("data-key"), element.tagName, own?.split("#")[0]].join(" ");
  }

  /** @param {string} selector @returns {Map<string, Element>} */
  function byName(selector) {
    const elements = new Map();
    const counts = new Map();
    for (const element of all(selector)) {
      const name = nameOf(element);
      counts.set(name, (counts.get(name) ?? 0) + 1);
      elements.set(`${name} ${counts.get(name)}`, element);
    }
    return elements;
  }

  /** @param {Element} form */
  function isInUse(form) {
    const isChanged = (/** @type {Element} */ field) =>
      field instanceof HTMLSelectElement
        ? field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected))
        : field instanceof HTMLInputElement && field.value !== field.defaultValue;
    return form.contains(document.activeElement) || [...form.querySelectorAll("input, select")].some(isChanged);
  }

  /**
   * Puts the forms that the reader is using back in place of their fresh copies.
   * @param {[string, Element][]} forms @param {boolean} asked
   */
  function restoreForms(forms, asked) {
    const fresh = byName("main form");
    for (const [name, form] of forms) {
      const copy = fresh.get(name);
      if (copy) {
        // The reader may have signed in again meanwhile.
        const token = copy.querySelector('[name="form_token"]');
        if (token) form.querySelector('[name="form_token"]')?.replaceWith(token);
        copy.replaceWith(form);
      } else if (!asked) {
        // Even if its incident is over, what has been typed is not lost.
        document.querySelector("main")?.prepend(form);
      }
    }
  }

  /** @param {Document} fresh @param {boolean} asked */
  function show(fresh, asked) {
    const active = document.activeElement;
    const focus = [...byName(FOCUSABLE)].find(([, element]) => element === active)?.[0] ?? "";
    // What the reader has asked for may change the fields of a filter.
    const forms = [...byName("main form")].filter(([, form]) => isInUse(form) && (!asked || form.hasAttribute("method")));
    const details = byName("details");
    const charts = byName("[data-chart]");
    const scrolls = new Map([...byName(".wide, .map")].map(([name, element]) => [name, [element.scrollLeft, element.scrollTop]]));
    const { scrollX, scrollY } = window;

    for (const selector of ["main", "#updated", "#account"]) {
      const part = fresh.querySelector(selector);
      if (!part) continue;
      document.querySelector(selector)?.replaceWith(part);
      part.dispatchEvent(new Event("textchanged", { bubbles: true }));
    }
    document.title = fresh.title;
    for (const [name, element] of byName("details")) {
      element.toggleAttribute("open", (details.get(name) ?? element).hasAttribute("open"));
    }
    restoreForms(forms, asked);
    for (const [name, element] of byName("[data-chart]")) {
      const at = charts.get(name)?.getAttribute("data-at");
      if (at) element.setAttribute("data-at", at);
    }
    document.dispatchEvent(new Event("chartschanged"));
    for (const [name, element] of byName(".wide, .map")) element.scrollTo(scrolls.get(name)?.[0] ?? 0, scrolls.get(name)?.[1] ?? 0);
    const focused = active?.isConnected ? active : byName(FOCUSABLE).get(focus);
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
    window.scrollTo(scrollX, scrollY);
  }

  // In the middle of dragging, selecting text, typing, or choosing from a list or a calendar.
  function isReaderBusy() {
    return pressed || getSelection()?.type === "Range" || performance.now() - typed < TYPING_MS ||
      Boolean(document.querySelector('main :is(select, [type="date"]):focus') && document.hasFocus());
  }

  /** @param {boolean} asked  by the reader, rather than by the clock */
  async function load(asked) {
    const number = ++latest;
    const wanted = address();
    let fresh = null;
    const patience = new AbortController();
    setTimeout(() => patience.abort(), PERIOD_MS);
    try {
      // The page goes on showing the same run, even if the address names none and a later one has come.
      const run = wanted === shown ? document.querySelector("#run")?.getAttribute("data-run") : null;
      const response = await fetch(wanted, { signal: patience.signal, headers: run ? { "Shown-Run": run } : {} });
      if (response.status < 500) fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    } catch {
      // The banner says so.
    }
    if (number !== latest) return;
    const answered = Boolean(fresh?.querySelector("main"));
    document.querySelector("#stale")?.toggleAttribute("hidden", answered);
    if (!fresh || !answered || (!asked && isReaderBusy())) return;
    shown = wanted;
    show(fresh, asked);
  }

  function refresh() {
    if (!document.hidden && !document.querySelector("[data-still]")) load(false);
  }

  /** @param {Event} event @param {string[]} names  of the params for the keys that it carries */
  async function follow(event, names) {
    if (!(event instanceof CustomEvent && event.target instanceof Element)) return;
    const url = new URL(event.target.closest("[data-link]")?.getAttribute("data-link") ?? "", document.baseURI);
    names.forEach((name, number) => url.searchParams.set(name, event.detail[number]));
    if (names.includes("from")) for (const name of ["last", "runs", "changes", "environments"]) url.searchParams.delete(name);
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
  document.addEventListener("input", () => (typed = performance.now()));
  document.addEventListener("decided", () => {
    typed = -Infinity;
    load(true);
  });
  document.addEventListener("visibilitychange", refresh);
  window.addEventListener("popstate", () => shown !== address() && load(true));
  setInterval(refresh, PERIOD_MS);
})();
