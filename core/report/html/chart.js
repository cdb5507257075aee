// Draws a chart in each element with a data-chart attribute, once it is nearly in view. The
// attribute is a Chart as JSON, whose text is only ever shown as text.
//
// A "chartschanged" event on the document has it look for such elements again. A chart whose columns
// have keys sends "chartpick" with the key of a chosen column, and "chartzoom" with those of two. It
// keeps the key of the column that it reads out in data-at. Times are in UTC, unless the root
// element has data-times="local".
/* global Dygraph */

/**
 * @typedef {object} Point
 * @property {number[]} box  low, first quartile, median, third quartile, high
 * @property {number} [min]
 * @property {number} [group]  picks its colour
 * @property {string} [note]
 *
 * @typedef {{name: string, points: (Point | null)[], role?: "peer" | "baseline"}} Line
 * @typedef {{name: string, values: (number | null)[]}} Values
 * @typedef {{column: number, kind: string, label: string}} Mark
 *
 * @typedef {object} Chart
 * @property {string} unit  of the y axis
 * @property {{label: string, time: number | null, key?: string}[]} columns  a date axis if each has
 *     a time in milliseconds, else categories
 * @property {Line[]} lines  each with a point or null for each column
 * @property {boolean} [boxes]  box plots
 * @property {boolean} [band]  shading between the quartiles
 * @property {boolean} [medians]  a line through them
 * @property {boolean} [minima]  the same
 * @property {boolean} [zero]  a y axis from 0
 * @property {boolean} [slider]  for zooming; without it, one drags across the chart
 * @property {boolean} [small]  no dots, and no words on marks
 * @property {number | null} [baseline]
 * @property {string | null} [selected]  the key of a column
 * @property {Mark[]} [marks]  regression, improvement, environment, commit, fault or gap
 * @property {Values[]} [peers]  faint lines behind
 * @property {Values[]} [panels]  small charts below, on the same x axis
 */
(function () {
  "use strict";

  // Its legend uses inline styles, which a strict content policy forbids.
  Dygraph.PLUGINS.splice(Dygraph.PLUGINS.indexOf(Dygraph.Plugins.Legend), 1);

  const theme = (/** @type {string} */ name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  let colours = theme("colours").split(" ");
  const colour = (/** @type {number} */ number) => colours[number % colours.length];
  // The first two are usually taken by groups.
  const lineColour = (/** @type {number} */ number) => colour(number + 2);
  const isLocal = () => document.documentElement.dataset.times === "local";
  const figure = (/** @type {number} */ value) => value.toLocaleString("en", { maximumSignificantDigits: 6 });

  /** @param {HTMLElement} parent @param {string} className @param {string} text */
  function add(parent, className, text, tag = "div") {
    const child = parent.appendChild(document.createElement(tag));
    child.className = className;
    child.textContent = text;
    return child;
  }

  // Dygraphs takes axis labels as HTML.
  const asHtml = (/** @type {string} */ text) => add(document.createElement("div"), "", text).innerHTML;

  /** @param {Values} source @param {Line["role"]} [role] @returns {Line} */
  function lineOf({ name, values }, role) {
    return { name, role, points: values.map((value) => (value === null ? null : { box: Array(5).fill(value) })) };
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} x @param {number[]} y @param {number} half */
  function drawBox(pen, x, y, half) {
    pen.beginPath();
    for (const [end, edge] of [[y[0], y[1]], [y[4], y[3]]]) {
      pen.moveTo(x, edge);
      pen.lineTo(x, end);
      pen.moveTo(x - half / 2, end);
      pen.lineTo(x + half / 2, end);
    }
    pen.rect(x - half, y[3], 2 * half, y[1] - y[3]);
    pen.moveTo(x - half, y[2]);
    pen.lineTo(x + half, y[2]);
    pen.stroke();
    pen.globalAlpha = 0.15;
    pen.fillRect(x - half, y[3], 2 * half, y[1] - y[3]);
    pen.globalAlpha = 1;
  }

  /** @param {CanvasRenderingContext2D} pen @param {number[][]} corners */
  function trace(pen, corners) {
    pen.beginPath();
    corners.forEach(([x, y]) => pen.lineTo(x, y));
  }

  /** @param {CanvasRenderingContext2D} pen @param {number[][]} corners @param {number[]} dashes */
  function drawLine(pen, corners, dashes) {
    pen.setLineDash(dashes);
    trace(pen, corners);
    pen.stroke();
    pen.setLineDash([]);
  }

  /** @param {Chart} chart @param {Line} line @param {any} event  what Dygraphs gives a plotter */
  function plot(chart, line, event) {
    /** @type {CanvasRenderingContext2D} */
    const pen = event.drawingContext;
    const toY = (/** @type {number} */ value) => event.dygraph.toDomYCoord(value);
    /** @type {{x: number, point: Point}[]} */
    const shown = [];
    for (const { canvasx, idx } of event.points) {
      const point = line.points[idx];
      if (point) shown.push({ x: canvasx, point });
    }
    const along = (/** @type {number} */ part) => shown.map(({ x, point }) => [x, toY(point.box[part])]);
    pen.lineWidth = line.role ? 1 : 1.25;
    pen.lineJoin = "round";
    if (line.role) {
      pen.strokeStyle = theme(line.role === "peer" ? "axis" : "ink");
      pen.globalAlpha = 0.7;
      drawLine(pen, along(2), line.role === "peer" ? [] : [6, 4]);
      pen.globalAlpha = 1;
      return;
    }
    pen.strokeStyle = chart.lines.length > 1 ? lineColour(chart.lines.indexOf(line)) : theme("quiet");
    if (chart.band) {
      pen.strokeStyle = pen.fillStyle = colour(0);
      pen.globalAlpha = 0.18;
      trace(pen, [...along(1), ...along(3).reverse()]);
      pen.fill();
      pen.globalAlpha = 1;
    }
    if (chart.medians) drawLine(pen, along(2), []);
    if (chart.minima) drawLine(pen, shown.map(({ x, point }) => [x, toY(point.min ?? point.box[0])]), [4, 3]);
    if (chart.small && shown.length > 1) return;
    const half = Math.max(1, Math.min(18, (0.3 * event.plotArea.w) / event.points.length));
    for (const { x, point } of shown) {
      pen.strokeStyle = pen.fillStyle = colour(point.group ?? 0);
      if (chart.boxes) drawBox(pen, x, point.box.map(toY), half);
      pen.beginPath();
      pen.arc(x, toY(point.box[2]), Math.min(3, chart.band ? half : half + 0.5), 0, 2 * Math.PI);
      pen.fill();
    }
  }

  /**
   * Changes get a line and, where there is room, their words; commits and bad outcomes get a sign.
   * @param {Chart} chart @param {CanvasRenderingContext2D} pen
   * @param {{x: number, y: number, w: number, h: number}} area @param {(column: number) => number} toX
   */
  function drawMarks(chart, pen, area, toX) {
    /** @type {Record<string, string>} */
    const inks = { regression: theme("bad"), improvement: theme("good"), environment: theme("warm"), fault: theme("bad") };
    const faint = theme("axis");
    const free = [Infinity, Infinity]; // The latest have first call on the room.
    pen.save();
    pen.font = "12px system-ui, sans-serif";
    const selected = chart.columns.findIndex(({ key }) => key && key === chart.selected);
    pen.fillStyle = theme("rule");
    if (selected >= 0) pen.fillRect(toX(selected) - 4, area.y, 8, area.h);
    for (const { column, kind, label } of [...(chart.marks ?? [])].reverse()) {
      const x = Math.round(toX(column)) + 0.5;
      const bottom = area.y + area.h;
      pen.strokeStyle = pen.fillStyle = inks[kind] ?? faint;
      if (kind === "commit") {
        if (!chart.small) drawLine(pen, [[x, bottom - 7], [x, bottom]], []);
      } else if (kind === "fault" || kind === "gap") {
        if (!chart.small) pen.fillText(kind === "fault" ? "✕" : "○", x - 5, bottom - 10);
      } else {
        const row = Number(kind === "environment");
        drawLine(pen, [[x, area.y], [x, bottom]], row ? [2, 3] : []);
        const text = label.length > 48 ? label.slice(0, 47) + "…" : label;
        const { width } = pen.measureText(text);
        const left = x + 5 + width < area.x + area.w ? x + 5 : Math.max(area.x + 2, x - 5 - width);
        if (chart.small || left + width > free[row]) continue;
        pen.fillText(text, left, area.y + 12 + 15 * row);
        free[row] = left - 8;
      }
    }
    pen.restore();
  }

  /** @param {Chart} chart @param {number} row */
  function describe(chart, row) {
    const texts = chart.lines.flatMap(({ name, points }) => {
      const point = points[row];
      if (!point) return [];
      const [, lower, median, upper] = point.box;
      const spread = chart.boxes || lower !== upper;
      return [[`${spread ? "median " : ""}${figure(median)} ${chart.unit}`, spread && `quartiles ${figure(lower)} to ${figure(upper)}`,
        point.min !== undefined && `least ${figure(point.min)}`, point.note, name].filter(Boolean).join(" · ")];
    });
    const figures = (/** @type {Values[]} */ all = []) =>
      all.flatMap(({ name, values }) => (values[row] === null ? [] : [`${name}: ${figure(Number(values[row]))}`])).join(" · ");
    const marks = (chart.marks ?? []).filter(({ column }) => column === row).map(({ label }) => label);
    const { label, time } = chart.columns[row];
    const place = time !== null && isLocal() ? new Date(time).toLocaleString("sv", { timeZoneName: "short" }) : label;
    return [[place, ...marks].join(" · "), ...texts, figures(chart.panels), figures(chart.peers)].filter(Boolean).join("\n");
  }

  /** @param {Chart} chart */
  function categories(chart) {
    return (/** @type {number} */ low, /** @type {number} */ high, /** @type {number} */ pixels) => {
      const widest = Math.min(24, Math.max(...chart.columns.map(({ label }) => label.length)));
      const every = Math.max(1, Math.ceil(((high - low) * Math.max(130, 20 + 7 * widest)) / pixels));
      const cut = (/** @type {string} */ label) => (label.length > 24 ? "…" + label.slice(-23) : label);
      return chart.columns
        .map((column, v) => ({ v, label: asHtml(cut(column.label)) }))
        .filter(({ v }) => v % every === 0 && v >= low && v <= high);
    };
  }

  /** @param {Line} line */
  function extremes({ points }) {
    const values = points.flatMap((point) => (point ? [point.box[2]] : []));
    return [Math.min(...values), Math.max(...values)].map((v) => ({ v, label: figure(v) }));
  }

  const isDated = (/** @type {Chart} */ chart) => chart.columns.every((column) => column.time !== null);
  const placesOf = (/** @type {Chart} */ chart) => (isDated(chart) ? chart.columns.map(({ time }) => Number(time)) : [...chart.columns.keys()]);

  /** @param {HTMLElement} canvas @param {Chart} chart @param {object} options @param {boolean} labelled  on its x axis */
  function graph(canvas, chart, options, labelled) {
    const dated = isDated(chart);
    const places = placesOf(chart);
    const { baseline = null, peers = [] } = chart;
    const lines = [
      ...peers.map((peer) => lineOf(peer, "peer")),
      ...(baseline === null ? [] : [lineOf({ name: "", values: places.map(() => baseline) }, "baseline")]),
      ...chart.lines,
    ];
    const reach = chart.boxes || chart.band ? 2 : 0;
    const extent = (/** @type {Point | null} */ point) =>
      point && [chart.minima ? point.min : point.box[2 - reach], point.box[2], point.box[2 + reach]];
    const rows = places.map((place, row) => [dated ? new Date(place) : place, ...lines.map((line) => extent(line.points[row]))]);
    const narrow = canvas.clientWidth < 500;
    canvas.parentElement?.style.setProperty("--gutter", narrow ? "62px" : "90px");
    return new Dygraph(canvas, rows, {
      labels: ["x", ...lines.map((line, number) => `line ${number}`)],
      labelsUTC: !isLocal(),
      customBars: true,
      includeZero: Boolean(chart.zero),
      ylabel: narrow ? null : asHtml(chart.unit),
      xRangePad: rows.length > 8 ? 20 : canvas.clientWidth / (2 * rows.length + 1),
      yRangePad: !chart.small && chart.marks?.length ? 36 : 10,
      gridLineColor: theme("rule"),
      axisLineColor: theme("axis"),
      axisLabelFontSize: 12,
      rangeSelectorHeight: 26,
      rangeSelectorPlotFillColor: theme("rule"),
      rangeSelectorPlotFillGradientColor: "",
      highlightCircleSize: 0,
      axes: {
        x: { drawAxis: labelled, ...(dated ? {} : { ticker: categories(chart), axisLabelWidth: 170 }) },
        y: { axisLabelWidth: narrow ? 56 : 84, axisLabelFormatter: figure, ...(chart.small && { ticker: () => extremes(chart.lines[0]) }) },
      },
      plotter: (/** @type {any} */ event) => plot(chart, lines[event.seriesIndex], event),
      underlayCallback: (/** @type {any} */ pen, /** @type {any} */ area, /** @type {any} */ self) =>
        drawMarks(chart, pen, area, (column) => self.toDomXCoord(places[column])),
      ...options,
    });
  }

  /** @type {Map<HTMLElement, any[]>} */
  const drawn = new Map();

  /** @param {HTMLElement} element */
  function draw(element) {
    /** @type {Chart} */
    const chart = JSON.parse(element.dataset.chart ?? "");
    const places = placesOf(chart);
    const linked = Boolean(chart.columns[0].key);
    const plots = add(element, "plots", "");
    const cursor = add(plots, "cursor", "", "span");
    cursor.hidden = true;
    if (chart.lines.length > 1) {
      chart.lines.forEach((line, number) => (add(element, "key", line.name).style.borderColor = lineColour(number)));
    }
    const wanted = chart.columns.findIndex(({ key }) => key && key === (element.dataset.at ?? chart.selected));
    let current = wanted < 0 ? places.length - 1 : wanted;
    const readout = add(element, "readout", describe(chart, current));
    /** @type {any[]} */
    const graphs = [];
    drawn.set(element, graphs);

    const point = (/** @type {number} */ row) => {
      current = Math.max(0, Math.min(places.length - 1, row));
      readout.textContent = describe(chart, current);
      if (linked) element.dataset.at = chart.columns[current].key;
      const x = graphs[0].toDomXCoord(places[current]);
      cursor.hidden = x < graphs[0].getArea().x || x > plots.clientWidth;
      cursor.style.left = `${x}px`;
    };
    const send = (/** @type {string} */ type, /** @type {number[]} */ ...rows) =>
      linked && element.dispatchEvent(new CustomEvent(type, { bubbles: true, detail: rows.map((row) => chart.columns[row].key) }));
    const zoom = (/** @type {number} */ low, /** @type {number} */ high) => {
      // The columns just outside, since runs between them may have been left out.
      const after = places.findIndex((place) => place > high);
      send("chartzoom", Math.max(0, places.findIndex((place) => place >= low) - 1), after < 0 ? places.length - 1 : after);
    };
    const { mousedown, willDestroyContextMyself } = Dygraph.defaultInteractionModel;
    const options = {
      highlightCallback: (/** @type {Event} */ event, /** @type {number} */ x, /** @type {any} */ points, /** @type {number} */ row) => point(row),
      unhighlightCallback: () => (cursor.hidden = true),
      ...(!chart.slider && { interactionModel: { mousedown, willDestroyContextMyself } }), // A finger scrolls the page.
      ...(linked && {
        clickCallback: () => send("chartpick", current),
        zoomCallback: (/** @type {number} */ low, /** @type {number} */ high) => graphs.some((one) => one.isZoomed("x")) && zoom(low, high),
      }),
    };
    graphs.push(graph(add(plots, "plot", ""), chart, { ...options, showRangeSelector: chart.slider && places.length > 1 }, true));
    /** @type {string[]} */
    const steady = [];
    const panels = (chart.panels ?? []).flatMap((panel) => {
      const [low, high] = extremes(lineOf(panel));
      if (low.v === high.v) {
        steady.push(`${panel.name} ${low.label}`);
        return [];
      }
      add(plots, "caption", panel.name, "p");
      return [{ panel, canvas: add(plots, "plot panel", "") }];
    });
    if (steady.length > 0) add(plots, "caption", `steady throughout: ${steady.join(" · ")}`, "p");
    panels.forEach(({ panel, canvas }, number) => {
      const small = { unit: "", small: true, columns: chart.columns, marks: chart.marks, lines: [lineOf(panel)], medians: true };
      graphs.push(graph(canvas, small, options, number === panels.length - 1));
    });

    element.tabIndex = 0;
    element.setAttribute("role", "group");
    element.setAttribute("aria-label", "Chart. The arrow keys step through it.");
    element.onfocus = () => readout.setAttribute("aria-live", "polite");
    element.onkeydown = (event) => {
      const quarter = Math.ceil(places.length / 4);
      const step = event.shiftKey ? 10 : 1;
      /** @type {Record<string, () => void>} */
      const keys = {
        ArrowLeft: () => point(current - step),
        ArrowRight: () => point(current + step),
        Home: () => point(0),
        End: () => point(Infinity),
        Enter: () => send("chartpick", current),
        "+": () => send("chartzoom", Math.max(0, current - quarter), Math.min(places.length - 1, current + quarter)),
      };
      if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
    };
  }

  const watcher = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      if (target instanceof HTMLElement && target.isConnected && !drawn.has(target)) draw(target);
    }
  }, { rootMargin: "1500px" });

  /** @param {boolean} atOnce  so that nothing moves under the reader */
  function start(atOnce) {
    watcher.disconnect();
    for (const [element, graphs] of drawn) {
      graphs.forEach((one) => one.destroy());
      element.replaceChildren();
    }
    drawn.clear();
    colours = theme("colours").split(" ");
    for (const element of document.querySelectorAll("[data-chart], [data-group]")) {
      if (!(element instanceof HTMLElement)) continue;
      if (element.dataset.group) element.style.color = colour(Number(element.dataset.group));
      else if (atOnce) draw(element);
      else watcher.observe(element);
    }
  }

  document.addEventListener("chartschanged", () => start(true));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => start(false));
  start(false);
})();
