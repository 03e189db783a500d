// The totals, the throughput chart, the pools and the queues.
import { limitJobsTo } from "./jobs.js";
import { badge, byId, cell, element, fill, number, numberCell, sum, update } from "./page.js";

export function showOverview(summary) {
  document.title = `${summary.cluster} · XCE`;
  byId("cluster").textContent = summary.cluster;
  byId("about").textContent = `${summary.version} · policy ${summary.policy}`;
  showFigures(summary);
  showThroughput(summary.throughput);
  showPools(summary.shared_resources);
  showQueues(summary.queues);
}

function showFigures({ hosts, queues, throughput }) {
  const up = hosts.filter((h) => h.status !== "unavail");
  const slots = sum(up, (h) => h.slots);
  const used = sum(up, (h) => h.slots_used);
  const total = (field) => number(sum(queues, (q) => q[field]));
  const lastMinute = (counts) => sum(counts.slice(-60 / throughput.interval_s));
  const failed = lastMinute(throughput.exited);
  const figure = (label, value, note) =>
    element("div", { className: "card" }, element("p", { className: "muted" }, label),
      element("strong", {}, value), element("p", { className: "muted" }, note));
  update(byId("figures"), [
    figure("Hosts up", number(up.length), `${number(hosts.length - up.length)} unavailable`),
    figure("Slots in use", `${slots ? Math.floor((100 * used) / slots) : 0}%`, `${number(used)} of ${number(slots)}`),
    figure("Running", total("running"), `${total("suspended")} suspended`),
    figure("Waiting", total("pending"), `slots asked for: ${total("pending_slots")}`),
    figure("Ended in the last minute", number(lastMinute(throughput.done) + failed), `${number(failed)} failed`),
  ]);
}

function showThroughput({ interval_s: interval, done, exited }) {
  const peak = Math.max(...done.map((n, i) => n + exited[i]));
  const minutes = (done.length * interval) / 60;
  update(byId("throughput"), done.map((n, i) =>
    element("div", { title: `${number(n)} done and ${number(exited[i])} failed in ${interval} s` },
      fill("green", "height", n, peak), fill("red", "height", exited[i], peak))));
  byId("peak").textContent = peak ? `peak ${number(peak / interval)} jobs/s` : "no job has ended";
  byId("throughput-from").textContent = `${minutes} minutes ago`;
  byId("throughput").ariaLabel = `${number(sum(done))} jobs done and ${number(sum(exited))} failed in ${minutes} minutes`;
}

function showPools(resources) {
  const rows = resources.flatMap((resource) => resource.pools.map((pool) => {
    const size = pool.total ?? pool.used + pool.available;
    const name = pool.name === resource.name ? pool.name : `${resource.name} (${pool.name})`;
    const known = pool.total !== null || pool.reported !== null;
    const outside = pool.outside ? `, ${number(pool.outside)} outside` : "";
    const use = known ? `${number(pool.used)} of ${number(size)}${outside}` : "no report";
    return element("div", { className: "pool", title: `Hosts: ${pool.hosts.join(" ")}` },
      element("p", {}, name, element("span", { className: "muted" }, pool.stale ? `stale: ${pool.stale}` : use)),
      element("div", { className: "meter" }, fill(pool.available > 0 ? "blue" : "amber", "width", pool.used, size)));
  }));
  update(byId("pools"), rows.length ? rows : [element("p", { className: "empty" }, "No shared resources are configured.")]);
}

function showQueues(queues) {
  const widest = Math.max(...queues.map((q) => q.running_slots + q.suspended_slots + q.pending_slots));
  update(byId("queues"), queues.toSorted((a, b) => b.priority - a.priority).map((q) => {
    const row = element("tr", { className: "clickable", onclick: () => limitJobsTo("queue", q.name) },
      cell(element("button", { className: "link", title: q.description }, q.name)),
      cell(badge(q.status === "Open:Active" ? "green" : "amber", q.status)),
      ...[q.priority, q.running, q.pending, q.suspended].map((n) => numberCell(number(n))),
      cell(element("div", { className: "meter", title: `${number(q.running_slots)} running, ${number(q.pending_slots)} waiting` },
        fill("blue", "width", q.running_slots, widest),
        fill("violet", "width", q.suspended_slots, widest),
        fill("amber", "width", q.pending_slots, widest))));
    row.dataset.key = q.name;
    return row;
  }));
}
