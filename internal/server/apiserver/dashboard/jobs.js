// The job list. The server searches and pages, so the page holds few rows however many jobs there are.
import { openDetail } from "./detail.js";
import { byId, cell, duration, element, get, jobRef, number, numberCell, onTab, stateBadge, update } from "./page.js";

const pageSize = 50;
const typingPause = 200;

const choice = { states: "current", search: "", scope: {} };
// cursors holds the "after" of each page up to the present one.
let cursors = [""];
let nextCursor = null;
let summary = { recently_ended: [], time: new Date() };
let latestRequest = 0;

function parameters() {
  const { states, search, scope } = choice;
  const all = states === "all" || (states === "current" && search !== "");
  const state = states === "all" || states === "current" ? "" : states;
  return { ...scope, search, all, state, after: cursors.at(-1), limit: pageSize };
}

export async function refreshJobs(latest = summary) {
  summary = latest;
  const request = ++latestRequest;
  const { body, next } = await get("jobs", parameters());
  if (request !== latestRequest) return;
  nextCursor = next;
  const jobs = withRecentlyEnded(body);
  update(byId("jobs"), jobs.map(row));
  Object.assign(byId("no-jobs"), { hidden: jobs.length > 0, textContent: emptyText() });
  byId("pager").hidden = cursors.length === 1 && !next;
  byId("page").textContent = `Page ${number(cursors.length)}`;
  byId("previous").disabled = cursors.length === 1;
  byId("next").disabled = !next;
}

const isFrontPage = () =>
  choice.states === "current" && !choice.search && !Object.keys(choice.scope).length && cursors.length === 1;

// On the front page, a job that has just ended stays in sight.
function withRecentlyEnded(jobs) {
  if (!isFrontPage()) return jobs;
  const ended = summary.recently_ended.slice(nextCursor ? -5 : 0);
  const byRef = new Map([...ended, ...jobs].map((job) => [jobRef(job), job]));
  return [...byRef.values()].sort((a, b) => a.id - b.id || a.index - b.index);
}

function emptyText() {
  if (nextCursor) return "No match so far. Next searches further.";
  return isFrontPage() ? "No job is running or waiting. Try: xce submit sleep 60" : "No job matches.";
}

function row(job) {
  const ref = jobRef(job);
  const text = (value) => element("td", { title: value }, value);
  const since = job.started ?? job.submitted;
  const node = element("tr", { className: "clickable", onclick: () => openDetail(ref) },
    cell(element("button", { className: "link" }, ref)), text(job.name || "–"), text(job.user), text(job.queue),
    cell(stateBadge(job.state)), numberCell(number(job.slots)),
    numberCell(since ? duration((new Date(job.ended ?? summary.time) - new Date(since)) / 1000) : ""),
    text(whereOrWhy(job)));
  node.dataset.key = ref;
  return node;
}

function whereOrWhy(job) {
  if (job.state === "EXIT") return `exit code ${job.exit_code} ${job.exit_reason}`;
  const more = job.hosts.length > 3 ? ` and ${job.hosts.length - 3} more` : "";
  return job.pend_reason || job.hosts.slice(0, 3).join(", ") + more;
}

// A failure here also fails the next refresh, which reports it.
const reload = () => refreshJobs().catch(console.error);

function choose(change) {
  Object.assign(choice, change);
  cursors = [""];
  const chips = Object.entries(choice.scope).map(([kind, name]) =>
    element("button", { title: "Remove this filter", onclick: () => choose({ scope: {} }) }, `${kind} ${name} ×`));
  byId("job-scope").replaceChildren(...chips);
  reload();
}

export function limitJobsTo(kind, name) {
  choose({ scope: { [kind]: name } });
  byId("jobs-card").scrollIntoView({ behavior: "smooth" });
}

let typing;
byId("search").oninput = ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => choose({ search: target.value.trim() }), typingPause);
};
onTab("job-states", (states) => choose({ states }));
byId("next").onclick = () => {
  if (nextCursor && nextCursor !== cursors.at(-1)) cursors.push(nextCursor);
  reload();
};
byId("previous").onclick = () => {
  if (cursors.length > 1) cursors.pop();
  reload();
};
