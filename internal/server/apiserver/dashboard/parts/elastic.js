// Elastic pools and the hosts that they start, as `xce elastic` has them.
import { addressOf } from "../address.js";
import { element } from "../dom.js";
import { moment, number, plural } from "../format.js";
import { badge, card, facts, link, someLinks } from "./card.js";
import { localTable, numberColumn, paging, textColumn } from "./table.js";

const tones = { starting: "amber", up: "green", draining: "violet", stopping: "grey", off: "grey" };
const states = ["starting", "up", "draining", "stopping"];

export const elasticBadge = ({ state }) => badge(tones[state], state);
export const hasWorker = ({ state }) => state === "up" || state === "draining";

const namesIn = (pool, state) => pool.hosts.filter((host) => host.state === state).map((host) => host.name);

function failureText(pool) {
  if (pool.failures === 0) return null;
  const retry = pool.retry_at ? ` It may try again from ${moment(pool.retry_at)}.` : "";
  return `${plural(pool.failures, "failed start")}, the last of ${pool.failed_host}: ${pool.failure}.${retry}`;
}

function details(pool) {
  const hosts = states.map((state) => [state, namesIn(pool, state)]).filter(([, names]) => names.length > 0)
    .map(([state, names]) => [`${state}: `, someLinks("hosts", names)]);
  return [failureText(pool), ...hosts].filter(Boolean).map((line) => element("div", {}, line));
}

const columns = [
  textColumn("Pool", "name"),
  { label: "State", kind: "state", cell: (pool) => (pool.failures > 0 ? badge("red", "failing") : badge("green", "ok")) },
  numberColumn("Min", "min"), numberColumn("Max", "max"),
  ...states.map((state) => ({ label: `${state[0].toUpperCase()}${state.slice(1)}`, kind: "number", cell: (pool) => number(namesIn(pool, state).length) })),
  { label: "For", cell: (pool) => pool.users.join(", ") || "all users" },
  { label: "Hosts", kind: "detail", cell: details },
];

// elasticCard is null where there are no such pools.
export async function elasticCard({ address, reader }) {
  const rows = await reader.get("elastic");
  if (rows.length === 0) return null;
  return card({ id: "elastic", title: "Elastic pools" },
    localTable({ columns, rows, key: (pool) => pool.name, place: paging(address, { sort: "name", prefix: "elastic.", size: 10 }) }));
}

// findElasticHost returns a pool's host with its pool, also while it is off, or null for any other name.
export function findElasticHost(pools, name) {
  for (const pool of pools) {
    const host = pool.hosts.find((host) => host.name === name);
    if (host) return { ...host, pool };
  }
  const pool = pools.find((pool) => mayStart(pool, name));
  return pool ? { name, state: "off", pool } : null;
}

function mayStart(pool, name) {
  const suffix = name.slice(pool.name.length);
  return name.startsWith(pool.name) && /^[1-9]\d*$/.test(suffix) && Number(suffix) <= pool.max;
}

export function elasticHostCard(host) {
  return card({ id: "elastic", title: "Elastic host" }, facts([
    ["Pool", link(addressOf("pools"), host.pool.name)], ["State", host.state], ["Since", moment(host.since)], ["Idle since", moment(host.idle_since)],
    ["Failure", host.failure], ["The pool's starts", failureText(host.pool)],
  ]));
}
