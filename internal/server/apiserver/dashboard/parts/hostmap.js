// All the hosts at a glance: a tile each while they are few, and then a cell each.
import { addressOf } from "../address.js";
import { element } from "../dom.js";
import { compareText, number, percent } from "../format.js";
import { card, choose, empty, swatch } from "./card.js";
import { hostGrid } from "./hostgrid.js";
import { hostGroups, hostTone } from "./states.js";

const mostTiles = 60;

const shadings = {
  slots: { label: "Slots", load: (h) => (h.slots ? h.slots_used / h.slots : 0), text: (h) => `${number(h.slots_used)}/${number(h.slots)}` },
  cpu: { label: "CPU", load: (h) => h.ut, text: (h) => percent(h.ut) },
};

export function hostMap(address, unsorted) {
  const hosts = unsorted.toSorted((a, b) => compareText(a.name, b.name));
  const shading = choose(address, { parameter: "shade", label: "Shade hosts by", options: shadings, byDefault: "slots" });
  const heading = { id: "host-map", title: "Hosts", width: "two-thirds" };
  if (hosts.length === 0) return card(heading, empty("No host has joined. Start one with ", element("code", {}, "xce-worker --join"), "."));
  return card({ ...heading, tools: shading.tabs },
    hosts.length > mostTiles ? hostGrid(hosts, shading.load) : element("div", { class: "tiles" }, hosts.map((host) => tile(host, shading))),
    legend(hosts));
}

function tile(host, shading) {
  const tone = hostTone(host);
  const load = tone ? 1 : Math.min(shading.load(host), 1);
  const title = [host.name, host.status, host.fault, host.comment].filter(Boolean).join(": ");
  return element("a", { href: addressOf("hosts", host.name), "data-key": host.name, class: `tile ${tone ?? "blue"}`, style: `--load: ${load}`, title },
    element("strong", {}, host.name), element("span", {}, tone ? host.status : shading.text(host)));
}

function legend(hosts) {
  const entries = Object.entries(hostGroups).map(([name, { word, tone, statuses }]) => {
    const count = hosts.filter((host) => statuses.includes(host.status)).length;
    return count > 0 && element("a", { href: addressOf("hosts", "", { show: name }), "data-key": name },
      swatch(tone ?? (name === "open" ? "ramp" : "blue")), `${number(count)} ${word}`);
  });
  return element("div", { class: "legend" }, entries);
}
