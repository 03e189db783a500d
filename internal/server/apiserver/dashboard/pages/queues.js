// The list of queues, and one queue.
import { Refusal } from "../api.js";
import { number, plural } from "../format.js";
import { figures } from "../parts/card.js";
import { jobList } from "../parts/joblist.js";
import { queueBadge, queueTable } from "../parts/queuetable.js";
import { sharesCard } from "../parts/shares.js";
import { usageCard } from "../parts/usage.js";
import { waitingCard } from "../parts/waiting.js";

export const queuesPage = (view) => ({
  title: "Queues",
  parts: [view.reader.get("queues").then((queues) => queueTable(view.address, queues)), waitingCard(view), usageCard(view, "queue")],
});

export async function queuePage(view) {
  const queue = (await view.reader.get("queues")).find(({ name }) => name === view.address.name);
  if (!queue) throw new Refusal(`there is no queue ${view.address.name}`);
  const scope = { queue: queue.name };
  const jobs = (id, label, field) => ({ id, label, value: number(queue[field]), detail: plural(queue[`${field}_slots`], "slot") });
  return {
    title: `Queue ${queue.name}`, badge: queueBadge(queue), subtitle: queue.description,
    parts: [
      figures(jobs("running", "Running", "running"), jobs("suspended", "Suspended", "suspended"), jobs("waiting", "Waiting", "pending"),
        { id: "priority", label: "Priority", value: number(queue.priority), detail: queue.default && "the default queue" }),
      queue.pending > 0 && waitingCard(view, scope), jobList(view, { scope, size: 25 }), sharesCard(view, scope), usageCard(view, "user", scope),
    ],
  };
}
