// Finds the page for an address. A page is a function of a view, which is { address, reader }.
import { Refusal } from "./api.js";
import { hostPage, hostsPage } from "./pages/hosts.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { overviewPage } from "./pages/overview.js";
import { poolPage, poolsPage } from "./pages/pools.js";
import { queuePage, queuesPage } from "./pages/queues.js";
import { reservationsPage } from "./pages/reservations.js";
import { projectPage, projectsPage, userPage, usersPage } from "./pages/users.js";
import { message } from "./parts/card.js";

const sections = new Map([
  ["", { all: overviewPage }],
  ["jobs", { all: jobsPage, one: jobPage }],
  ["hosts", { all: hostsPage, one: hostPage }],
  ["queues", { all: queuesPage, one: queuePage }],
  ["users", { all: usersPage, one: userPage }],
  ["projects", { all: projectsPage, one: projectPage }],
  ["pools", { all: poolsPage, one: poolPage }],
  ["reservations", { all: reservationsPage }],
]);

export async function pageAt(address, reader) {
  try {
    const render = sections.get(address.section)?.[address.name ? "one" : "all"];
    if (!render) throw new Refusal("there is no such page");
    const page = await render({ address, reader });
    // A part may be a promise. One that is refused says so in its place, and the others still show.
    return { ...page, parts: await Promise.all(page.parts.map((part) => Promise.resolve(part).catch(explain))) };
  } catch (error) {
    return { title: "Nothing to show", parts: [explain(error)] };
  }
}

function explain(error) {
  if (!(error instanceof Refusal)) throw error;
  return message(`${error.message[0].toUpperCase()}${error.message.slice(1)}.`);
}
