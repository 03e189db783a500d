// The list of hosts, and one host.
import { element } from "../dom.js";
import { compareText, megabytes, number, percent, plural, sum } from "../format.js";
import { card, choose, facts, figures, linkTo, meter, searchField } from "../parts/card.js";
import { devicesCard } from "../parts/devices.js";
import { elasticBadge, elasticCard, elasticHostCard, findElasticHost, hasWorker } from "../parts/elastic.js";
import { jobList } from "../parts/joblist.js";
import { reservationsCard } from "../parts/reservations.js";
import { hostBadge, hostGroups, hostTone } from "../parts/states.js";
import { paging, pagingQuery, table } from "../parts/table.js";

const sizes = new Set(["mem", "maxmem", "swp", "maxswap", "tmp", "maxtmp"]);

// The load of a host that is not there is not known.
const load = (host, name, format) => host.status !== "unavail" && name in host.resources && format(host.resources[name]);

// The slots of a closed host are not free, even if no job has them.
function slots(host) {
  const closed = hostTone(host) ? host.slots - host.slots_used : 0;
  return [meter([["blue", host.slots_used], [hostTone(host), closed]], host.slots), `${number(host.slots_used)} of ${plural(host.slots, "slot")} used`];
}

const columns = [
  { label: "Host", sort: "name", kind: "id", cell: (host) => linkTo("hosts", host.name) },
  { label: "Status", sort: "status", kind: "state", cell: hostBadge },
  { label: "Slots", sort: "-slots_used", kind: "bar", cell: slots },
  { label: "CPU", sort: "-ut", kind: "number", cell: (host) => load(host, "ut", percent) },
  { label: "Free memory", sort: "-mem", kind: "number", cell: (host) => load(host, "mem", megabytes) },
  { label: "Comment", kind: "detail", cell: (host) => [host.fault, host.comment].filter(Boolean).join("; ") },
];

export async function hostsPage({ address, reader }) {
  const { search, show } = address.parameters;
  const place = paging(address, { sort: "name" });
  const found = await reader.get("host-table", { search, status: hostGroups[show]?.statuses?.join(), ...pagingQuery(place) });
  const { tabs } = choose(address, { parameter: "show", label: "Show hosts", options: groups(found.counts, show), byDefault: "all", resets: { page: "" } });
  return {
    title: "Hosts",
    parts: [card({ id: "hosts", title: "State and load", tools: [searchField("Search hosts", "Name or comment"), tabs] }, table({
      columns, rows: found.rows, key: (host) => host.name, place, total: found.total, summary: plural(found.total, "host"), ifEmpty: "No host matches.",
    })), elasticCard({ address, reader })],
  };
}

// groups offers those that have hosts, and the one that is shown.
function groups(counts, shown) {
  const options = { all: { label: `All ${number(sum(Object.values(counts)))}` } };
  for (const [name, { statuses }] of Object.entries(hostGroups)) {
    const count = sum(statuses, (status) => counts[status] ?? 0);
    if (count > 0 || name === shown) options[name] = { label: `${name[0].toUpperCase()}${name.slice(1)} ${number(count)}` };
  }
  return options;
}

export async function hostPage(view) {
  const { address, reader } = view;
  const elastic = findElasticHost(await reader.get("elastic"), address.name);
  if (elastic && !hasWorker(elastic)) return absentHostPage(view, elastic);
  const [host, reservations] = await Promise.all([reader.get(`hosts/${encodeURIComponent(address.name)}`), reader.get("reservations")]);
  const own = reservations.filter((reservation) => reservation.hosts.includes(host.name));
  return {
    title: `Host ${host.name}`, badge: hostBadge(host),
    parts: [
      hostFigures(host),
      (host.comment || host.fault || host.hidden) && card({ id: "notes", title: "Notes" },
        facts([["Comment", host.comment], ["Fault", host.fault], ["Hidden", host.hidden && "Lists leave this host out."]])),
      elastic && elasticHostCard(elastic),
      devicesCard(address, host.devices),
      own.length > 0 && reservationsCard(address, own),
      jobList(view, { scope: { host: host.name }, size: 25 }),
      resourcesCard(host),
    ],
  };
}

// Jobs and their reasons link to the hosts of an elastic pool, also to those that have gone or have yet to come.
const absentHostPage = (view, host) => ({
  title: `Host ${host.name}`, badge: elasticBadge(host),
  parts: [elasticHostCard(host), jobList(view, { scope: { host: host.name }, show: "all", size: 25 })],
});

function hostFigures(host) {
  const { maxcpus, maxmem } = host.resources;
  return figures(
    { id: "slots", label: "Slots in use", value: number(host.slots_used), detail: `of ${number(host.slots)}` },
    { id: "cpu", label: "CPU in use", value: load(host, "ut", percent) || "unknown", detail: maxcpus && `of ${plural(maxcpus, "CPU")}` },
    { id: "memory", label: "Free memory", value: load(host, "mem", megabytes) || "unknown", detail: maxmem && `of ${megabytes(maxmem)}` },
    { id: "reserved", label: "Memory reserved", value: megabytes(host.used.mem ?? 0), detail: "by its jobs" });
}

function resourcesCard({ resources, used, version, status }) {
  const shown = (name, value) => (typeof value === "number" ? (sizes.has(name) ? megabytes : number)(value) : `${value}`);
  const pairs = Object.entries(resources).toSorted(([a], [b]) => compareText(a, b)).map(([name, value]) =>
    [name, [shown(name, value), used[name] > 0 && ` (${shown(name, used[name])} reserved)`]]);
  return card({ id: "resources", title: status === "unavail" ? "Resources, as last known" : "Resources and load" },
    element("div", { class: "columns" }, facts([...pairs, ["release", version]])));
}
