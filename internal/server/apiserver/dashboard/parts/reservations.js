// Advance reservations, drains among them.
import { element } from "../dom.js";
import { moment, number, plural } from "../format.js";
import { badge, card, someLinks } from "./card.js";
import { localTable, paging, textColumn } from "./table.js";

const line = (...text) => element("div", { class: "muted" }, text);

const columns = [
  textColumn("Reservation", "name", (r) => [r.name, r.description && line(r.description)]),
  { label: "State", kind: "state", cell: (r) => (r.active ? badge("green", "active") : badge("grey", "planned")) },
  { label: "For", cell: (r) => r.users.join(", ") || "maintenance" },
  { label: "From", sort: "from", value: (r) => Date.parse(r.from) || 0, cell: (r) => [r.active ? "now" : moment(r.from), r.window && line(`each week ${r.window}`)] },
  { label: "Until", cell: (r) => moment(r.until) ?? "removed" },
  { label: "Slots used", kind: "number", cell: (r) => `${number(r.slots_used)} of ${number(r.slots)}` },
  { label: "Hosts", kind: "detail", cell: (r) => [someLinks("hosts", r.hosts), r.overrunning.length > 0 && line("In its way: ", someLinks("jobs", r.overrunning))] },
];

export function reservationsCard(address, reservations) {
  return card({ id: "reservations", title: "Advance reservations" }, localTable({
    columns, rows: reservations, key: (r) => r.name, place: paging(address, { sort: "from", prefix: "reservations." }),
    summary: plural(reservations.length, "reservation"), ifEmpty: "There is no reservation. brsvadd makes one, and so does xce host drain.",
  }));
}
