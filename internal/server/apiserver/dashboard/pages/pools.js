// The list of pools, and one pool with all who hold it.
import { number, plural } from "../format.js";
import { card, figures, linkTo, note } from "../parts/card.js";
import { elasticCard } from "../parts/elastic.js";
import { freeText, noPools, poolBadge, poolMeter, poolsOf, takenText } from "../parts/pool.js";
import { localTable, numberColumn, paging, pagingQuery, table, textColumn } from "../parts/table.js";

const known = (amount) => (amount === null ? "unknown" : number(amount));

const poolColumns = [
  textColumn("Pool", "name", (pool) => linkTo("pools", pool.name)),
  { label: "State", kind: "state", cell: poolBadge },
  { label: "Free", sort: "available", value: (pool) => pool.available, kind: "bar", cell: (pool) => [poolMeter(pool), freeText(pool)] },
  { label: "Taken", kind: "detail", cell: takenText },
  { label: "Hosts", cell: (pool) => pool.hosts.join(", ") },
];

export async function poolsPage({ address, reader }) {
  const rows = poolsOf(await reader.get("resources"));
  return {
    title: "Pools",
    parts: [card({ id: "pools", title: "Licences and other shared resources" }, localTable({
      columns: poolColumns, rows, key: (pool) => pool.name, place: paging(address, { sort: "name" }), summary: plural(rows.length, "pool"), ifEmpty: noPools,
    })), elasticCard({ address, reader })],
  };
}

const notes = {
  unused: "has not checked out all that it reserved",
  unreserved: "has checked out more than it reserved",
  suspended: "is suspended",
  not_returned: "was preempted, and has not handed it back",
};

const holderColumns = [
  { label: "Job", sort: "-job", kind: "id", cell: (holder) => linkTo("jobs", holder.job) },
  { label: "User", sort: "user", cell: (holder) => linkTo("users", holder.user) },
  { label: "Reserved", kind: "number", cell: (holder) => number(holder.reserved) },
  { label: "Checked out", kind: "number", cell: (holder) => known(holder.checked_out) },
  { label: "Charged", sort: "-charged", kind: "number", cell: (holder) => number(holder.charged) },
  { label: "Note", sort: "-note", kind: "detail", cell: (holder) => notes[holder.note] ?? holder.note },
];

const outsideColumns = [textColumn("User", "user"), textColumn("Host", "host"), numberColumn("Checked out", "checked_out")];

export async function poolPage({ address, reader }) {
  const place = paging(address, { sort: "-job" });
  const pool = await reader.get(`pools/${encodeURIComponent(address.name)}`, pagingQuery(place));
  const isReported = pool.reported !== null || pool.stale !== "";
  return {
    title: `Pool ${pool.name}`, badge: poolBadge(pool), subtitle: `Resource ${pool.resource}, for ${pool.hosts.join(", ")} hosts`,
    parts: [
      figures(
        { id: "free", label: "Free", value: number(Math.max(pool.available, 0)), detail: pool.stale || poolMeter(pool) },
        { id: "used", label: "Held by jobs", value: number(pool.used) },
        isReported && { id: "outside", label: "Used outside the cluster", value: known(pool.outside) },
        { id: "total", label: "Size", value: known(pool.total) }),
      card({ id: "holders", title: "Jobs that hold it" },
        table({
          columns: holderColumns.filter(({ label }) => isReported || label !== "Checked out"), rows: pool.holders, key: (holder) => holder.job,
          place, total: pool.total_holders, summary: plural(pool.total_holders, "job"), ifEmpty: "No job holds it.",
        }),
        pool.more_holders > 0 && note(`${plural(pool.more_holders, "more holder")} cannot be listed.`)),
      pool.outside_holders.length > 0 && card({ id: "outside", title: "Holders outside the cluster" }, localTable({
        columns: outsideColumns, rows: pool.outside_holders, key: ({ user, host }) => `${user}@${host}`,
        place: paging(address, { sort: "-checked_out", prefix: "outside." }), summary: plural(pool.outside_holders.length, "holder"),
      })),
    ],
  };
}
