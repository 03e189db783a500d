// What jobs have used and how long they waited, as `xce report` has it.
import { duration, number, plural, sum } from "../format.js";
import { card, choose, historyContent, linkTo, note } from "./card.js";
import { localTable, numberColumn, paging, textColumn } from "./table.js";

const periods = { "1h": { label: "Hour" }, "24h": { label: "Day" }, "7d": { label: "Week" }, "30d": { label: "30 days" } };
const labels = { user: "User", project: "Project", queue: "Queue" };

// by is user, project or queue. scope may have one of the others.
export async function usageCard({ address, reader }, by, scope = {}) {
  const period = choose(address, { parameter: "period", label: `Use by ${by} in the last`, options: periods, byDefault: "24h" });
  const history = await reader.history("report", { by, since: period.name, ...scope });
  const place = paging(address, { sort: "-slot_hours", prefix: `${by}.`, size: 20 });
  return card({ id: `use-by-${by}`, title: `Use and waits by ${by}`, tools: period.tabs }, historyContent(history, ({ rows, warnings }) => [
    localTable({ columns: columns(by, rows), rows, key: (row) => row[by], place, summary: totalText(by, rows), ifEmpty: "Nothing ran or ended in this time." }),
    warnings.map((warning) => note(`Warning: ${warning}.`)),
  ]));
}

function columns(by, rows) {
  const ifUsed = (label, field) => rows.some((row) => row[field] > 0) && numberColumn(label, field);
  const wait = (label, field) => ({ ...numberColumn(label, field), cell: (row) => row.attempts > 0 && duration(row[field]) });
  return [
    textColumn(labels[by], by, (row) => linkTo(`${by}s`, row[by])),
    numberColumn("Slot hours", "slot_hours"), numberColumn("CPU hours", "cpu_hours"), ifUsed("GPU hours", "gpu_hours"), ifUsed("Licence hours", "licence_hours"),
    numberColumn("Started", "attempts"), numberColumn("Done", "done"), numberColumn("Failed", "exited"),
    wait("Mean wait", "mean_wait_s"), wait("Longest wait", "max_wait_s"),
  ].filter(Boolean);
}

function totalText(by, rows) {
  const total = (field) => number(sum(rows, (row) => row[field]));
  return `${plural(rows.length, by)}: ${total("slot_hours")} slot hours, ${total("done")} done, ${total("exited")} failed. Waits are those of the jobs that started.`;
}
