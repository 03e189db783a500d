// The grid of hosts. It is one canvas, so ten thousand hosts cost no more elements than one.
import { limitJobsTo } from "./jobs.js";
import { byId, element, number, onTab, toned, update } from "./page.js";

const targetHeight = 290;
const [smallestCell, labelledCell, largestCell] = [4, 56, 104];

// A host in none of these groups is shaded by its load.
const groups = [
  { label: "closed or locked", tone: "amber", statuses: ["closed_Adm", "closed_Lock", "closed_Sick"] },
  { label: "overloaded", tone: "violet", statuses: ["closed_Busy"] },
  { label: "outside its window", tone: "grey", statuses: ["closed_Wind"] },
  { label: "unavailable", tone: "red", statuses: ["unavail"] },
];
const groupOf = (host) => groups.find((group) => group.statuses.includes(host.status));
const loads = { slots: (host) => (host.slots ? host.slots_used / host.slots : 0), cpu: (host) => host.ut };

const canvas = byId("hosts");
const collator = new Intl.Collator(undefined, { numeric: true });
let hosts = [];
let shading = "slots";
let layout = { size: 1, columns: 1 };

export function showHosts(latest) {
  hosts = latest.toSorted((a, b) => collator.compare(a.name, b.name));
  byId("no-hosts").hidden = hosts.length > 0;
  canvas.ariaLabel = `${number(hosts.length)} ${hosts.length === 1 ? "host" : "hosts"}`;
  draw();
}

function layOut(width) {
  for (let size = largestCell; ; size--) {
    const columns = Math.max(1, Math.floor(width / size));
    const height = Math.ceil(hosts.length / columns) * size;
    if (height <= targetHeight || size === smallestCell) return { size, columns, height };
  }
}

function draw() {
  const width = byId("host-area").clientWidth;
  const { size, columns, height } = (layout = layOut(width));
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const colours = Object.fromEntries(["idle", "blue", "text", "card", ...groups.map((g) => g.tone)]
    .map((tone) => [tone, style.getPropertyValue(`--${tone}`)]));
  const side = size - Math.min(6, Math.ceil(size / 10));

  hosts.forEach((host, i) => {
    const [x, y] = [(i % columns) * size, Math.floor(i / columns) * size];
    const group = groupOf(host);
    const strength = group ? 1 : Math.min(1, loads[shading](host));
    context.beginPath();
    context.roundRect(x, y, side, side, Math.floor(side / 9));
    for (const [tone, alpha] of [["idle", 1], [group?.tone ?? "blue", strength]]) {
      Object.assign(context, { fillStyle: colours[tone], globalAlpha: alpha });
      context.fill();
    }
    if (size >= labelledCell) label(context, host, x, y, side, colours[strength > 0.6 ? "card" : "text"]);
  });
  showLegend();
}

function label(context, host, x, y, side, colour) {
  Object.assign(context, { globalAlpha: 1, fillStyle: colour, textAlign: "center", font: "600 12px system-ui, sans-serif" });
  const name = host.name.split(".")[0];
  const room = Math.floor(side / 7);
  context.fillText(name.length > room ? `…${name.slice(1 - room)}` : name, x + side / 2, y + side / 2 - 3, side - 6);
  context.font = "12px system-ui, sans-serif";
  context.fillText(shading === "cpu" ? percent(host.ut) : `${host.slots_used}/${host.slots}`, x + side / 2, y + side / 2 + 13);
}

const percent = (share) => `${Math.round(100 * share)}%`;

function showLegend() {
  const count = (group) => hosts.filter((host) => groupOf(host) === group).length;
  const entry = (swatch, text) => element("span", {}, swatch, text);
  update(byId("host-legend"), hosts.length === 0 ? [] : [
    entry(element("i", { className: "swatch ramp" }), `${number(count(undefined))} in service, idle to full`),
    ...groups.filter(count).map((group) =>
      entry(toned(group.tone, element("i", { className: "swatch" })), `${number(count(group))} ${group.label}`)),
  ]);
}

function hostAt({ offsetX, offsetY }) {
  const column = Math.floor(offsetX / layout.size);
  return column < layout.columns ? hosts[Math.floor(offsetY / layout.size) * layout.columns + column] : undefined;
}

const tooltip = byId("tooltip");
canvas.onpointerleave = () => (tooltip.hidden = true);
canvas.onpointermove = (event) => {
  const host = hostAt(event);
  tooltip.hidden = !host;
  canvas.style.cursor = host ? "pointer" : "";
  if (!host) return;
  tooltip.replaceChildren(element("strong", {}, host.name), ` ${host.status}`,
    element("p", {}, `${host.slots_used} of ${host.slots} slots, CPU ${percent(host.ut)}`), [host.fault, host.comment].filter(Boolean).join("; "));
  tooltip.style.left = `${Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8)}px`;
  tooltip.style.top = `${event.clientY + 14}px`;
};
canvas.onclick = (event) => {
  const host = hostAt(event);
  if (host) limitJobsTo("host", host.name);
};
onTab("host-shading", (value) => {
  shading = value;
  draw();
});
addEventListener("resize", draw);
