// Users and projects: what each holds now, is entitled to, and has used.
import { number, plural, sum } from "../format.js";
import { card, figures, linkTo, searchField } from "../parts/card.js";
import { jobList } from "../parts/joblist.js";
import { sharesCard } from "../parts/shares.js";
import { localTable, numberColumn, paging, textColumn } from "../parts/table.js";
import { usageCard } from "../parts/usage.js";
import { waitingCard } from "../parts/waiting.js";

const columns = [
  textColumn("User", "name", (user) => linkTo("users", user.name)),
  numberColumn("Running", "running_slots"), numberColumn("Suspended", "suspended_slots"), numberColumn("Waiting", "pending_slots"),
];

export const usersPage = (view) => ({ title: "Users", parts: [slotsCard(view), sharesCard(view), usageCard(view, "user")] });

async function slotsCard({ address, reader }) {
  const search = (address.parameters.search ?? "").toLowerCase();
  const rows = (await reader.get("users")).filter((user) => user.name.toLowerCase().includes(search));
  const total = (field) => number(sum(rows, (user) => user[field]));
  return card({ id: "users", title: "Slots now", tools: searchField("Search users", "Name") }, localTable({
    columns, rows, key: (user) => user.name, place: paging(address, { sort: "-running_slots", size: 20 }),
    summary: `${plural(rows.length, "user")}: ${total("running_slots")} slots running, ${total("pending_slots")} waiting`,
    ifEmpty: search ? "No such user has a job that runs or waits." : "Nobody has a job that runs or waits.",
  }));
}

export async function userPage(view) {
  const scope = { user: view.address.name };
  const user = (await view.reader.get("users")).find(({ name }) => name === scope.user) ?? {};
  const slots = (id, label, field) => ({ id, label, value: number(user[field] ?? 0) });
  return {
    title: `User ${scope.user}`,
    parts: [
      figures(slots("running", "Slots running", "running_slots"), slots("suspended", "Slots suspended", "suspended_slots"), slots("waiting", "Slots waiting", "pending_slots")),
      user.pending_slots > 0 && waitingCard(view, scope), jobList(view, { scope, size: 25 }), sharesCard(view, scope), usageCard(view, "project", scope),
    ],
  };
}

export const projectsPage = (view) => ({ title: "Projects", parts: [usageCard(view, "project")] });

export function projectPage(view) {
  const scope = { project: view.address.name };
  return { title: `Project ${scope.project}`, parts: [usageCard(view, "user", scope), jobList(view, { scope, size: 25 })] };
}
