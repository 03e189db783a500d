// The queues, with their jobs.
import { number, plural, sum } from "../format.js";
import { badge, card, linkTo, meter } from "./card.js";
import { localTable, numberColumn, paging, textColumn } from "./table.js";

export const queueBadge = ({ status }) => badge(status === "Open:Active" ? "green" : "amber", status);

export function queueTable(address, queues, { width, size } = {}) {
  const slotsOf = (q) => [["blue", q.running_slots], ["violet", q.suspended_slots], ["amber", q.pending_slots]];
  const widest = Math.max(...queues.map((q) => sum(slotsOf(q), ([, n]) => n)));
  const columns = [
    textColumn("Queue", "name", (q) => linkTo("queues", q.name)),
    { ...textColumn("Status", "status", queueBadge), kind: "state" },
    numberColumn("Priority", "priority"), numberColumn("Running", "running"), numberColumn("Suspended", "suspended"), numberColumn("Waiting", "pending"),
    { label: "Slots", kind: "bar", cell: (q) => [meter(slotsOf(q), widest), `${number(q.running_slots + q.suspended_slots)} held, ${number(q.pending_slots)} asked for`] },
  ];
  return card({ id: "queues", title: "Queues", width }, localTable({
    columns, rows: queues, key: (q) => q.name, place: paging(address, { sort: "-priority", prefix: "queues.", size }),
    summary: queues.length > 5 && plural(queues.length, "queue"), ifEmpty: "There is no queue.",
  }));
}
