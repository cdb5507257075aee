// Draws a chart in each element with a data-chart attribute, once it is nearly in view. The
// attribute is JSON:
//
//   unit     of the y axis
//   columns  [{label, time}]: a date axis if each has a time in milliseconds, else categories
//   lines    [{name, points}], with a point or null for each column
//   boxes, medians, minima, zero   switches: box plots, the two lines, and a y axis from 0
//
// A point is {box: [low, q1, median, q3, high], min, group, note}; `group` picks its colour.
// Text from the attribute is only ever shown as text.
/* global Dygraph */
(function () {
  "use strict";

  const COLOURS = ["#2563eb", "#d97706", "#059669", "#9333ea", "#dc2626", "#0891b2", "#65a30d", "#db2777"];
  const colour = (number) => COLOURS[number % COLOURS.length];
  const lineColour = (number) => colour(number + 2); // The first two are usually taken by groups.
  const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 6 });

  function add(parent, className, text) {
    const child = parent.appendChild(document.createElement("div"));
    child.className = className;
    child.textContent = text;
    return child;
  }

  // Dygraphs takes axis labels as HTML.
  const asHtml = (text) => add(document.createElement("div"), "", text).innerHTML;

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

  function drawLine(pen, corners, dashes) {
    pen.setLineDash(dashes);
    pen.beginPath();
    corners.forEach(([x, y]) => pen.lineTo(x, y));
    pen.stroke();
    pen.setLineDash([]);
  }

  function plot(chart, event) {
    const pen = event.drawingContext;
    const toY = (value) => event.dygraph.toDomYCoord(value);
    const line = chart.lines[event.seriesIndex];
    const shown = event.points.map((at) => [at.canvasx, line.points[at.idx]]).filter(([, point]) => point);
    const half = Math.max(1, Math.min(18, (0.3 * event.plotArea.w) / event.points.length));
    pen.lineWidth = 1.25;
    pen.strokeStyle = chart.lines.length > 1 ? lineColour(event.seriesIndex) : "#64748b";
    if (chart.medians) drawLine(pen, shown.map(([x, point]) => [x, toY(point.box[2])]), []);
    if (chart.minima) drawLine(pen, shown.map(([x, point]) => [x, toY(point.min)]), [4, 3]);
    for (const [x, point] of shown) {
      pen.strokeStyle = pen.fillStyle = colour(point.group);
      if (chart.boxes) drawBox(pen, x, point.box.map(toY), half);
      pen.beginPath();
      pen.arc(x, toY(point.box[2]), Math.min(3, half + 0.5), 0, 2 * Math.PI);
      pen.fill();
    }
  }

  function describe(chart, row) {
    const points = chart.lines.map((line) => [line, line.points[row]]).filter(([, point]) => point);
    const texts = points.map(([line, point]) =>
      [`median ${figure(point.box[2])} ${chart.unit}`, `quartiles ${figure(point.box[1])} to ${figure(point.box[3])}`,
        `least ${figure(point.min)}`, point.note, line.name].filter(Boolean).join(" · "));
    return [chart.columns[row].label, ...texts].join("\n");
  }

  function categories(chart) {
    return (low, high, pixels) => {
      const every = Math.max(1, Math.ceil(((high - low) * 130) / pixels));
      const cut = (label) => (label.length > 24 ? "…" + label.slice(-23) : label);
      return chart.columns
        .map((column, v) => ({ v, label: asHtml(cut(column.label)) }))
        .filter(({ v }) => v % every === 0 && v >= low && v <= high);
    };
  }

  function draw(element) {
    const chart = JSON.parse(element.dataset.chart);
    const dated = chart.columns.every((column) => column.time !== null);
    const extent = ({ box, min }) => [chart.minima ? min : box[chart.boxes ? 0 : 2], box[2], box[chart.boxes ? 4 : 2]];
    const rows = chart.columns.map((column, row) => [
      dated ? new Date(column.time) : row,
      ...chart.lines.map((line) => line.points[row] && extent(line.points[row])),
    ]);
    const canvas = add(element, "plot", "");
    if (chart.lines.length > 1) {
      chart.lines.forEach((line, number) => (add(element, "key", line.name).style.borderColor = lineColour(number)));
    }
    const readout = add(element, "readout", describe(chart, rows.length - 1));
    new Dygraph(canvas, rows, {
      labels: ["x", ...chart.lines.map((line, number) => `line ${number}`)],
      labelsUTC: true,
      customBars: true,
      includeZero: chart.zero,
      legend: "never",
      ylabel: asHtml(chart.unit),
      xRangePad: rows.length > 8 ? 20 : canvas.clientWidth / (2 * rows.length + 1),
      yRangePad: 12,
      gridLineColor: "#e2e8f0",
      axisLineColor: "#94a3b8",
      axisLabelFontSize: 12,
      showRangeSelector: rows.length > 1,
      rangeSelectorHeight: 26,
      rangeSelectorPlotFillColor: "#e2e8f0",
      rangeSelectorPlotFillGradientColor: "",
      highlightCircleSize: 0,
      axes: {
        x: dated ? {} : { ticker: categories(chart), axisLabelWidth: 170 },
        y: { axisLabelWidth: 84, axisLabelFormatter: figure },
      },
      plotter: (event) => plot(chart, event),
      highlightCallback: (event, x, points, row) => (readout.textContent = describe(chart, row)),
    });
  }

  const watcher = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      draw(target);
    }
  }, { rootMargin: "1500px" });
  document.querySelectorAll("[data-chart]").forEach((element) => watcher.observe(element));
  document.querySelectorAll("[data-group]").forEach((element) => (element.style.color = colour(element.dataset.group)));
})();
