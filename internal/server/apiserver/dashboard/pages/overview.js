// The front page: is the cluster well, and how busy is it?
import { addressOf } from "../address.js";
import { number, percent, plural, sum } from "../format.js";
import { card, figures, link } from "../parts/card.js";
import { elasticCard } from "../parts/elastic.js";
import { hostMap } from "../parts/hostmap.js";
import { jobList } from "../parts/joblist.js";
import { poolGauges, poolsOf } from "../parts/pool.js";
import { queueTable } from "../parts/queuetable.js";
import { throughputCard } from "../parts/throughput.js";

const mostPools = 5;

export async function overviewPage(view) {
  const summary = view.reader.get("summary");
  const from = (part) => summary.then(part);
  return {
    title: "Overview",
    parts: [
      Promise.all([summary, view.reader.history("throughput", { period: "1h" })]).then(([now, hour]) => totals(now, hour?.body)),
      from(({ hosts }) => hostMap(view.address, hosts)),
      throughputCard(view),
      from(({ queues }) => queueTable(view.address, queues, { width: "two-thirds", size: 8 })),
      from(({ shared_resources: resources }) => pools(poolsOf(resources))),
      elasticCard(view),
      jobList(view, { size: 15 }),
    ],
  };
}

function totals({ hosts, queues }, hour) {
  const up = hosts.filter((host) => host.status !== "unavail");
  const [slots, used] = [sum(up, (host) => host.slots), sum(up, (host) => host.slots_used)];
  const total = (field) => sum(queues, (queue) => queue[field]);
  const jobs = (show) => addressOf("jobs", "", { show });
  return figures(
    { id: "hosts", label: "Hosts up", value: number(up.length), detail: `${number(hosts.length - up.length)} unavailable`, href: addressOf("hosts") },
    { id: "slots", label: "Slots in use", value: percent(slots ? used / slots : 0), detail: `${number(used)} of ${number(slots)}`, href: addressOf("hosts", "", { sort: "-slots_used" }) },
    { id: "running", label: "Running", value: number(total("running")), detail: `${number(total("suspended"))} suspended`, href: jobs("running") },
    { id: "waiting", label: "Waiting", value: number(total("pending")), detail: `for ${plural(total("pending_slots"), "slot")}`, href: jobs("waiting") },
    {
      id: "ended", label: "Ended in the last hour", href: jobs("failed"),
      value: hour ? number(sum(hour.done) + sum(hour.exited)) : "…", detail: hour && `${number(sum(hour.exited))} failed`,
    });
}

// pools puts first those that hold jobs up.
function pools(all) {
  const shown = all.toSorted((a, b) => (a.available > 0) - (b.available > 0)).slice(0, mostPools);
  const more = all.length > mostPools && link(addressOf("pools"), `All ${number(all.length)}`);
  return card({ id: "pools", title: "Pools", width: "third", tools: more }, poolGauges(shown));
}
