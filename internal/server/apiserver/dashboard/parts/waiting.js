// Why jobs wait now, by the scheduler's own reasons.
import { plural, sum } from "../format.js";
import { card, linkTo } from "./card.js";
import { localTable, numberColumn, paging, textColumn } from "./table.js";

const causes = {
  slots: "Other jobs hold the slots",
  resource: "Too little is free of",
  reserved: "Would delay a job ahead",
  limit: "At a limit",
  hosts: "Suitable hosts are down, closed or loaded",
  never: "No host can ever suit",
  held: "Held",
  begin_time: "Before its earliest start",
  dependency: "Waits for a dependency",
  throttle: "Its array runs as many as it may",
  invalid: "The configuration lacks what it names",
  queue_inactive: "The queue is inactive",
  window: "A window is closed",
  advance_reservation: "An advance reservation",
  backoff: "Requeued a moment ago",
  elastic: "Waits for hosts of an elastic pool",
  unexamined: "Not yet looked at",
};

const reasonText = ({ cause, subject }) => [causes[cause] ?? cause, subject].filter(Boolean).join(cause === "resource" ? " " : ": ");

// scope may have a user or a queue.
export async function waitingCard({ address, reader }, scope = {}, { width, size = 10 } = {}) {
  const rows = (await reader.get("waiting", scope)).map((row) => ({ ...row, reason: reasonText(row) }));
  const columns = [
    textColumn("Reason", "reason"),
    !scope.queue && textColumn("Queue", "queue", (row) => linkTo("queues", row.queue)),
    numberColumn("Jobs", "jobs"),
  ].filter(Boolean);
  return card({ id: "waiting", title: "Why jobs wait", width }, localTable({
    columns, rows, key: (row) => `${row.queue} ${row.reason}`, place: paging(address, { sort: "-jobs", prefix: "waiting.", size }),
    summary: rows.length > 1 && plural(sum(rows, (row) => row.jobs), "job"), ifEmpty: "No job is waiting.",
  }));
}
