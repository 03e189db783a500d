// Zooms the charts, and shows their values by pointer, touch and keyboard. It draws a plot as chart.go does.
// Positions are in buckets, and a span is {from, to}.

const axis = JSON.parse(document.getElementById("axis").textContent);
const whole = { from: 0, to: axis.buckets };
const narrowest = Math.min(24, axis.buckets);
const zoomBar = document.getElementById("zoom");
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const sizeOf = (span) => span.to - span.from;

let view = whole;
// cursor is the bucket that was last pointed at, or null.
let cursor = null;

// Words and numbers

const percent = (share) => (100 * share).toFixed(2) + "%";
const shareOf = (position) => (position - view.from) / sizeOf(view);

function rounded(value) {
  const scale = value >= 100 ? 1 : value >= 10 ? 10 : 100;
  return Math.round(value * scale) / scale;
}

const number = (value) => rounded(value).toLocaleString("en-US");

function moment(bucket) {
  const ms = clamp(axis.origin + bucket * axis.width, axis.from, axis.to);
  if (axis.digits) return new Date(ms).toISOString().slice(0, axis.digits).replace("T", " ");
  if (ms > 0 && ms < 1000) return `+${ms}ms`;
  const hours = ms >= 3600e3 ? Math.floor(ms / 3600e3) + "h" : "";
  const minutes = ms >= 60e3 ? (Math.floor(ms / 60e3) % 60) + "m" : "";
  return `+${hours}${minutes}${(ms % 60e3) / 1000}s`;
}

const period = (span) => `${moment(span.from)} to ${moment(span.to)}`;

// Values

function unpack(text) {
  return text.split(" ").filter(Boolean).flatMap((run) => {
    const [value, count = 1] = run.split("*").map(Number);
    return Array(count).fill(value);
  });
}

function mean(values, span) {
  const part = values.slice(span.from, span.to);
  return part.reduce((sum, value) => sum + value, 0) / Math.max(1, part.length);
}

const most = (values, span) => Math.max(0, ...values.slice(span.from, span.to));

// columns cuts the view at round times.
function columns() {
  const stride = axis.strides.find((s) => sizeOf(view) <= s * axis.maxColumns);
  const spans = [];
  for (let from = view.from - ((axis.origin / axis.width + view.from) % stride); from < view.to; from += stride) {
    spans.push({ from: Math.max(view.from, from), to: Math.min(view.to, from + stride) });
  }
  return spans;
}

const columnAt = (bucket) => columns().find((span) => bucket < span.to);

// Drawing

function element(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

function setTicks(holder, side, ticks) {
  holder.replaceChildren(...ticks.map(([share, label]) => {
    const span = element("span", "", label);
    span.style[side] = percent(share);
    return span;
  }));
}

function timeTicks() {
  const inView = axis.marks.map((level) => level.filter(([at]) => view.from <= at && at <= view.to));
  return (inView.find((level) => level.length <= axis.maxTicks) ?? []).map(([at, label]) => [shareOf(at), label]);
}

// valueScale returns a round number at or above the highest value, and the step between ticks.
function valueScale(highest) {
  highest = Math.max(highest, 1);
  const power = 10 ** Math.floor(Math.log10(highest / 4));
  const step = Math.max(1, power * [1, 2, 5, 10].find((factor) => highest / (power * factor) <= 5));
  return { top: Math.ceil(highest / step) * step, step };
}

function steps(start, spans, heights, top) {
  const y = (i) => Math.round(1000 * (1 - heights[i] / top));
  const runs = spans.flatMap((span, i) => (i + 1 === spans.length || y(i) !== y(i + 1) ? `${y(i)}H${span.to}` : []));
  return runs.length ? start + runs.join("V") : "M0 0";
}

// A Drawing is a chart or a host timeline that can be pointed at.
class Drawing {
  row = 0;

  constructor(figure) {
    this.figure = figure;
    this.canvas = figure.querySelector(".canvas");
    this.svg = figure.querySelector("svg");
    this.cursor = Object.assign(element("div", "cursor"), { hidden: true });
    this.readout = Object.assign(element("div", "readout"), { hidden: true });
    this.canvas.append(this.cursor, this.readout);
    this.canvas.tabIndex = 0;
    this.svg.querySelector(".hover").remove();
    this.setAttributes({ role: "slider", "aria-label": figure.getAttribute("aria-label"), "aria-valuemax": axis.buckets, "aria-valuenow": 0 });
  }

  setAttributes(attributes) {
    for (const [name, value] of Object.entries(attributes)) this.canvas.setAttribute(name, value);
  }

  drawTime() {
    Object.assign(this.svg.viewBox.baseVal, { x: view.from, width: sizeOf(view) });
    setTicks(this.figure.querySelector(".times"), "left", timeTicks());
  }

  mark(span) {
    this.cursor.hidden = !span;
    this.readout.hidden = true;
    if (span) Object.assign(this.cursor.style, { left: percent(shareOf(span.from)), width: percent(sizeOf(span) / sizeOf(view)) });
  }

  read(span) {
    const text = [period(span), ...this.describe(span)].join("\n");
    Object.assign(this.readout, { hidden: false, textContent: text });
    // It stands clear of a finger, above what is pointed at unless the window has no room there.
    const [from, to] = [this.row / this.rows.length, (this.row + 1) / this.rows.length];
    const fitsAbove = this.canvas.getBoundingClientRect().top + from * this.canvas.clientHeight > this.readout.offsetHeight;
    const left = percent(shareOf(span.from));
    Object.assign(this.readout.style, {
      left,
      translate: "-" + left,
      top: fitsAbove ? "auto" : `calc(${percent(to)} + 24px)`,
      bottom: fitsAbove ? `calc(${percent(1 - from)} + 4px)` : "auto",
    });
    this.setAttributes({ "aria-valuenow": span.from, "aria-valuetext": text });
  }
}

class Chart extends Drawing {
  rows = [null];

  constructor(figure) {
    super(figure);
    const plot = JSON.parse(figure.querySelector("script").textContent);
    const unpacked = (curve) => ({ name: curve.name, values: unpack(curve.values) });
    Object.assign(this, { unit: plot.unit, peaks: unpack(plot.peaks), areas: plot.areas.map(unpacked), lines: plot.lines.map(unpacked) });
    this.summary = figure.querySelector(".summary");
    this.wholeSummary = this.summary.textContent;
  }

  highest() {
    return Math.max(most(this.peaks, view), ...this.lines.map((line) => most(line.values, view)));
  }

  show(value) {
    return number(value) + this.unit.suffix;
  }

  draw({ top, step }) {
    const end = this.peaks.length;
    const spans = columns().filter((span) => span.from < end).map((span) => ({ from: span.from, to: Math.min(span.to, end) }));
    const outline = (heights) => steps(`M${view.from} 1000V`, spans, heights, top) + "V1000Z";
    const paths = (selector) => this.svg.querySelectorAll(selector);
    paths(".peaks")[0].setAttribute("d", outline(spans.map((span) => most(this.peaks, span))));
    this.lines.forEach((line, i) => {
      paths(".limit")[i].setAttribute("d", steps(`M${view.from} `, spans, spans.map((span) => mean(line.values, span)), top));
    });
    let heights = spans.map(() => 0);
    let below = "";
    this.areas.forEach((area, i) => {
      heights = spans.map((span, k) => heights[k] + mean(area.values, span));
      paths(".area")[i].setAttribute("d", outline(heights) + below);
      below = outline(heights);
    });
    const values = Array.from({ length: top / step + 1 }, (_, i) => i * step);
    setTicks(this.figure.querySelector(".values"), "top", values.map((value) => [1 - value / top, this.show(value)]));
    const sum = this.areas.reduce((total, area) => total + mean(area.values, view), 0);
    this.summary.textContent = view === whole ? this.wholeSummary : `In view: mean ${this.show(sum)}, peak ${this.show(most(this.peaks, view))}`;
  }

  describe(span) {
    if (span.from >= this.peaks.length) return ["This run was over."];
    const areas = this.areas.filter((area) => rounded(mean(area.values, span)) > 0);
    return [
      `peak: ${number(most(this.peaks, span))}${this.unit.suffix || " " + this.unit.name}`,
      ...areas.map((area) => `${area.name}, mean: ${this.show(mean(area.values, span))}`),
      ...this.lines.map((line) => `${line.name}: ${this.show(mean(line.values, span))}`),
    ];
  }
}

class HostTimeline extends Drawing {
  rows = [...this.figure.querySelectorAll(".names div")].map((name) => name.title);

  describe(span) {
    const point = new DOMPoint((span.from + span.to) / 2 + 0.01, this.row);
    const shade = [...this.svg.querySelectorAll("path")].find((path) => path.isPointInStroke(point));
    return [`${this.rows[this.row]} in all`, shade ? `here: ${shade.dataset.name}` : "This run was over."];
  }
}

const drawingOf = (figure) => (figure.querySelector(".chart") ? new Chart(figure) : new HostTimeline(figure));
// The drawings of one section share a scale.
const sections = [...document.querySelectorAll("#time section")].map((s) => [...s.querySelectorAll("figure:has(.canvas)")].map(drawingOf));
const drawings = sections.flat();

function draw() {
  for (const section of sections) {
    const charts = section.filter((drawing) => drawing instanceof Chart);
    const scale = valueScale(Math.max(...charts.map((chart) => chart.highest())));
    charts.forEach((chart) => chart.draw(scale));
    section.forEach((drawing) => drawing.drawTime());
  }
}

// Zoom

function showZoom() {
  const flags = `--since "${moment(view.from)}" --until "${moment(view.to)}"`;
  zoomBar.querySelector("output").textContent = view === whole ? "The charts show the whole period." : `For the figures of this view: ${flags}`;
  const futile = { in: sizeOf(view) <= narrowest, out: view === whole, all: view === whole, earlier: view.from === 0, later: view.to === whole.to };
  for (const button of zoomBar.querySelectorAll("button")) button.setAttribute("aria-disabled", futile[button.name]);
}

function setView(centre, size) {
  size = clamp(Math.round(size), narrowest, axis.buckets);
  const from = clamp(Math.round(centre - size / 2), 0, axis.buckets - size);
  view = size === axis.buckets ? whole : { from, to: from + size };
  if (cursor < view.from || cursor >= view.to) cursor = null;
  draw();
  showZoom();
  markAll(cursor === null ? null : columnAt(cursor));
}

const centreOf = (span) => (span.from + span.to) / 2;
const moves = {
  in: () => setView(cursor ?? centreOf(view), sizeOf(view) / 3),
  out: () => setView(centreOf(view), sizeOf(view) * 3),
  earlier: () => setView(centreOf(view) - sizeOf(view) / 2, sizeOf(view)),
  later: () => setView(centreOf(view) + sizeOf(view) / 2, sizeOf(view)),
  all: () => setView(0, axis.buckets),
};

// Input

function markAll(span) {
  drawings.forEach((drawing) => drawing.mark(span));
}

// pointAt moves the view if the bucket lies outside it.
function pointAt(drawing, bucket) {
  bucket = clamp(Math.floor(bucket), 0, axis.buckets - 1);
  if (bucket < view.from || bucket >= view.to) setView(bucket, sizeOf(view));
  cursor = bucket;
  markAll(columnAt(cursor));
  drawing.read(columnAt(cursor));
}

function listenToPointer(drawing) {
  const { canvas } = drawing;
  const leastDrag = 6;
  // drag is where a mouse button went down.
  let drag = null;
  const bucketOf = (event) => {
    const box = canvas.getBoundingClientRect();
    return clamp(view.from + ((event.clientX - box.left) / box.width) * sizeOf(view), view.from, view.to - 1);
  };
  const dragged = (event) => {
    if (!drag || Math.abs(event.clientX - drag.clientX) < leastDrag) return null;
    return { from: Math.min(bucketOf(drag), bucketOf(event)), to: Math.max(bucketOf(drag), bucketOf(event)) + 1 };
  };
  const follow = (event) => {
    const box = canvas.getBoundingClientRect();
    drawing.row = clamp(Math.floor(((event.clientY - box.top) / box.height) * drawing.rows.length), 0, drawing.rows.length - 1);
    if (dragged(event)) markAll(dragged(event));
    else pointAt(drawing, bucketOf(event));
  };
  canvas.onpointermove = follow;
  canvas.onpointerdown = (event) => {
    drag = event.pointerType === "mouse" && event.button === 0 ? event : null;
    canvas.setPointerCapture(event.pointerId);
    follow(event);
  };
  canvas.onpointerup = (event) => {
    const span = dragged(event);
    drag = null;
    if (!span) return;
    cursor = null;
    setView(centreOf(span), sizeOf(span));
  };
  canvas.onpointerleave = (event) => {
    if (event.pointerType !== "mouse" || document.activeElement.matches(".canvas:focus-visible")) return;
    cursor = null;
    markAll(null);
  };
}

function listenToKeys(drawing) {
  const here = () => cursor ?? view.from;
  const moveRow = (rows) => (drawing.row = clamp(drawing.row + rows, 0, drawing.rows.length - 1));
  const keys = {
    ArrowLeft: () => pointAt(drawing, columnAt(here()).from - 1),
    ArrowRight: () => pointAt(drawing, columnAt(here()).to),
    PageUp: () => pointAt(drawing, here() - sizeOf(view) / 10),
    PageDown: () => pointAt(drawing, here() + sizeOf(view) / 10),
    Home: () => pointAt(drawing, view.from),
    End: () => pointAt(drawing, view.to - 1),
    "+": moves.in, "=": moves.in, "-": moves.out, 0: moves.all,
    ...(drawing.rows.length > 1 && { ArrowUp: () => moveRow(-1), ArrowDown: () => moveRow(+1) }),
  };
  drawing.canvas.onkeydown = (event) => {
    if (event.key === "Escape") markAll(null);
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
    pointAt(drawing, here());
  };
  drawing.canvas.onfocus = () => pointAt(drawing, here());
  drawing.canvas.onblur = () => (drawing.readout.hidden = true);
}

drawings.forEach(listenToPointer);
drawings.forEach(listenToKeys);
for (const button of zoomBar.querySelectorAll("button")) button.onclick = moves[button.name];
showZoom();
zoomBar.hidden = false;
document.getElementById("hint").hidden = false;
