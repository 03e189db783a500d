// Hosts as the cells of one canvas, so that ten thousand cost no more elements than one. Arrows move, and Enter opens.
import { addressOf } from "../address.js";
import { element } from "../dom.js";
import { percent, plural } from "../format.js";
import { hostGroups, hostTone } from "./states.js";

const targetHeight = 300;
const [smallestCell, largestCell] = [4, 36];
const hint = "Point at a host, or move with the arrow keys and open with Enter.";
const tones = ["idle", "blue", "text", ...Object.values(hostGroups).flatMap(({ tone }) => tone ?? [])];

// load gives a host's shade, from 0 to 1.
export const hostGrid = (hosts, load) => Object.assign(element("host-grid", { "data-drawn": "" }), { hosts, load });

class HostGrid extends HTMLElement {
  #canvas = element("canvas", { tabindex: 0, role: "application" });
  #caption = element("p", { class: "note", role: "status" });
  #resizing = new ResizeObserver(() => requestAnimationFrame(() => this.#draw()));
  #layout = { size: 1, columns: 1 };
  #chosenName = null;

  connectedCallback() {
    this.replaceChildren(this.#canvas, this.#caption);
    this.#resizing.observe(this);
    this.#canvas.onpointermove = (event) => this.#choose(this.#indexAt(event));
    this.#canvas.onpointerleave = this.#canvas.onblur = () => this.#choose(-1);
    this.#canvas.onfocus = () => this.#choose(Math.max(this.#chosen, 0));
    this.#canvas.onclick = (event) => this.#open(this.#indexAt(event));
    this.#canvas.onkeydown = (event) => this.#press(event);
    this.#draw();
  }

  disconnectedCallback() {
    this.#resizing.disconnect();
  }

  takeOver({ hosts, load }) {
    Object.assign(this, { hosts, load });
    this.#draw();
  }

  get #chosen() {
    return this.hosts.findIndex((host) => host.name === this.#chosenName);
  }

  #indexAt({ offsetX, offsetY }) {
    const { size, columns } = this.#layout;
    return offsetX < size * columns ? Math.floor(offsetY / size) * columns + Math.floor(offsetX / size) : -1;
  }

  #choose(index) {
    const name = this.hosts[index]?.name ?? null;
    if (name === this.#chosenName) return;
    this.#chosenName = name;
    this.#draw();
  }

  #open(index) {
    if (this.hosts[index]) location.assign(addressOf("hosts", this.hosts[index].name));
  }

  #press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter") return this.#open(this.#chosen);
    const { columns } = this.#layout;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    this.#choose(Math.min(Math.max(this.#chosen + step, 0), this.hosts.length - 1));
  }

  #draw() {
    if (!this.isConnected) return;
    this.#layout = layOut(this.hosts.length, this.clientWidth);
    paint(this.#canvas, this.#layout, this, this.#chosen);
    this.#canvas.ariaLabel = `Map of ${plural(this.hosts.length, "host")}`;
    const caption = this.#chosen < 0 ? hint : describe(this.hosts[this.#chosen]);
    if (this.#caption.textContent !== caption) this.#caption.textContent = caption;
  }
}

customElements.define("host-grid", HostGrid);

const describe = (host) =>
  [`${host.name}: ${host.status}`, `${host.slots_used} of ${host.slots} slots`, `CPU ${percent(host.ut)}`, host.fault, host.comment].filter(Boolean).join(", ");

function layOut(count, width) {
  for (let size = largestCell; ; size--) {
    const columns = Math.max(1, Math.floor(width / size));
    const height = Math.ceil(count / columns) * size;
    if (height <= targetHeight || size === smallestCell) return { size, columns, width, height };
  }
}

function paint(canvas, { size, columns, width, height }, { hosts, load }, chosen) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  canvas.style.height = `${height}px`;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const colours = Object.fromEntries(tones.map((tone) => [tone, style.getPropertyValue(`--${tone}`)]));
  const side = size - Math.ceil(size / 10);
  const cellOf = (i) => [(i % columns) * size, Math.floor(i / columns) * size, side, side];
  const fill = (i, tone, opacity) => Object.assign(context, { fillStyle: colours[tone], globalAlpha: opacity }).fillRect(...cellOf(i));
  hosts.forEach((host, i) => {
    const tone = hostTone(host);
    fill(i, tone ?? "idle", 1);
    if (!tone) fill(i, "blue", Math.min(load(host), 1));
  });
  if (chosen >= 0) Object.assign(context, { strokeStyle: colours.text, globalAlpha: 1, lineWidth: 2 }).strokeRect(...cellOf(chosen));
}
