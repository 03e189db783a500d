// Helpers that every panel shares. Text enters the page only as text nodes, so it is never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// update leaves alone what has not changed, so that a refresh does not take away focus, a selection or a click.
export function update(parent, children) {
  children.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (old.isEqualNode(child)) return;
    else if (old.dataset.key && old.dataset.key === child.dataset.key) update(old, [...child.children]);
    else old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}

// toned gives a node one of the style sheet's colours.
export function toned(tone, node) {
  node.style.setProperty("--tone", `var(--${tone})`);
  return node;
}

// fill is one part of a bar; side is "width" or "height".
export function fill(tone, side, part, whole) {
  const node = toned(tone, element("div", { className: "fill" }));
  node.style[side] = `${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;
  return node;
}

export const cell = (...children) => element("td", {}, ...children);
export const numberCell = (text) => element("td", { className: "number" }, text);
export const badge = (tone, text) => toned(tone, element("span", { className: "badge" }, text));

export function onTab(id, choose) {
  const buttons = [...byId(id).children];
  for (const button of buttons) {
    button.onclick = () => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      choose(button.dataset.value);
    };
  }
}

const numbers = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
export const number = (n) => numbers.format(n);
export const sum = (items, amount = (n) => n) => items.reduce((total, item) => total + amount(item), 0);
export const jobRef = (job) => (job.index ? `${job.id}[${job.index}]` : `${job.id}`);

const stateTones = { RUN: "blue", DONE: "green", EXIT: "red", PEND: "amber", UNKWN: "muted", ZOMBI: "muted" };
export const stateBadge = (state) => badge(stateTones[state] ?? "violet", state);

export function duration(seconds) {
  const s = Math.max(0, Math.floor(seconds));
  if (s < 60) return `${s}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m ${s % 60}s`;
  if (s < 86400) return `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m`;
  return `${Math.floor(s / 86400)}d ${Math.floor(s / 3600) % 24}h`;
}

// get returns a route's answer and the cursor of its next page, if it has one.
export async function get(route, parameters = {}) {
  // Unlike a relative address, this leaves out a password in the page's own, which fetch would refuse.
  const address = new URL(`api/v1/${route}?${new URLSearchParams(parameters)}`, location.origin + location.pathname);
  const response = await fetch(address, { signal: AbortSignal.timeout(40_000) });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  const next = response.headers.get("Link")?.match(/\?(.*)>/)[1];
  return { body, next: new URLSearchParams(next).get("after") };
}
