// The pieces that pages are laid out with.
import { addressOf } from "../address.js";
import { element, joined } from "../dom.js";
import { duration, number } from "../format.js";

const mostNamed = 8;

// A card's id is unique on its page. Its width is "half", "third", "two-thirds", or else the whole.
export function card({ id, title, width, tools }, ...content) {
  return element("section", { id, "data-key": id, class: `card ${width ?? ""}`, "aria-labelledby": `${id}-title` },
    element("header", {}, element("h2", { id: `${id}-title` }, title), tools), content);
}

export const empty = (...text) => element("p", { class: "empty" }, text);
export const note = (...text) => element("p", { class: "note" }, text);
export const message = (...text) => element("div", { class: "card" }, empty(text));
export const badge = (tone, text) => element("span", { class: `badge ${tone}` }, text);
export const link = (href, ...text) => element("a", { href }, text);

// linkTo names a job, host, queue, user, project or pool.
export const linkTo = (section, name) => name && link(addressOf(section, name), name);

// someLinks names the first few, and counts the others.
export function someLinks(section, names) {
  const more = names.length - mostNamed;
  return [joined(names.slice(0, mostNamed).map((name) => linkTo(section, name))), more > 0 && ` and ${number(more)} more`];
}

export function figures(...items) {
  return element("div", { id: "figures" }, items.filter(Boolean).map(({ id, label, value, detail, href }) =>
    element(href ? "a" : "div", { href, class: "card figure", "data-key": id },
      element("span", {}, label), element("strong", {}, value), element("span", {}, detail))));
}

// facts lays out the pairs that have a value.
export function facts(pairs) {
  return element("dl", {}, pairs.filter(([, value]) => value && value.length !== 0).map(([term, value]) =>
    element("div", { "data-key": term }, element("dt", {}, term), element("dd", {}, value))));
}

// tabs offers choices of { label, href, isChosen }.
export function tabs(label, choices) {
  return element("div", { class: "tabs", role: "group", "aria-label": label }, choices.map(({ label, href, isChosen }) =>
    element("a", { href, "aria-current": isChosen && "true" }, label)));
}

// choose reads a parameter that names one of some options, which have labels, and returns that with tabs for them all.
export function choose(address, { parameter, label, options, byDefault, resets }) {
  const asked = address.parameters[parameter];
  const name = Object.hasOwn(options, asked) ? asked : byDefault;
  const choices = Object.entries(options).map(([value, option]) => ({
    label: option.label, isChosen: value === name, href: address.with({ [parameter]: value === byDefault ? "" : value, ...resets }),
  }));
  return { name, ...options[name], tabs: tabs(label, choices) };
}

export const searchField = (label, placeholder, resets = "page") =>
  element("input", { type: "search", name: "search", maxlength: 200, placeholder, "aria-label": label, "data-resets": resets });

// meter draws [tone, amount] pairs as parts of a whole. Text beside it must say the same.
export function meter(parts, whole) {
  return element("div", { class: "meter", "aria-hidden": "true" }, parts.filter(([, amount]) => amount > 0).map(([tone, amount]) =>
    element("i", { class: tone, style: `width: ${(100 * amount) / Math.max(whole, amount)}%` })));
}

export const swatch = (tone) => element("i", { class: `swatch ${tone}` });

// historyContent shows what Reader.history returned, and says how old it is.
export function historyContent(history, content) {
  if (!history) return empty("Adding up…");
  const age = (Date.now() - history.made) / 1000;
  return [content(history.body), age > 5 && note(`As of ${duration(age)} ago.`)];
}
