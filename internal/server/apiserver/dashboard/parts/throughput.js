// The jobs that have ended, over time.
import { element } from "../dom.js";
import { clock, duration, number, sum } from "../format.js";
import { card, choose, historyContent, swatch } from "./card.js";

const periods = { "10m": { label: "10 min" }, "1h": { label: "Hour" }, "24h": { label: "Day" } };

export async function throughputCard({ address, reader }) {
  const period = choose(address, { parameter: "ended", label: "Jobs ended in the last", options: periods, byDefault: "1h" });
  const history = await reader.history("throughput", { period: period.name });
  return card({ id: "throughput", title: "Ended", width: "third", tools: period.tabs }, historyContent(history, chart));
}

function chart({ since, interval_s: interval, done, exited }) {
  const peak = Math.max(...done.map((n, i) => n + exited[i]));
  const startOf = (i) => clock(Date.parse(since) + i * interval * 1000);
  const part = (tone, n) => n > 0 && element("i", { class: tone, style: `height: ${(100 * n) / peak}%` });
  const bars = done.map((n, i) =>
    element("div", { title: `${number(n)} done and ${number(exited[i])} failed from ${startOf(i)}` }, part("green", n), part("red", exited[i])));
  const scale = peak ? `At most ${number(peak)} in ${duration(interval)}` : "No job ended in this time";
  return [
    element("p", { class: "axis" }, scale),
    element("div", { class: "chart", role: "img", "aria-label": `Jobs ended since ${startOf(0)}. ${scale}.` }, bars),
    element("p", { class: "axis" }, element("span", {}, `${duration(done.length * interval)} ago`), element("span", {}, "now")),
    element("div", { class: "legend" },
      element("span", {}, swatch("green"), `${number(sum(done))} done`), element("span", {}, swatch("red"), `${number(sum(exited))} failed`)),
  ];
}
