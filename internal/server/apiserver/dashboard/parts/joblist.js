// A list of jobs, with its search and its tabs. The controller counts, sorts and pages, so it is small however many there are.
import { element, joined } from "../dom.js";
import { duration, moment, number, plural, secondsBetween } from "../format.js";
import { card, choose, link, linkTo, note, searchField } from "./card.js";
import { countAll, countsMeter, countsText, jobRef, stateBadge } from "./states.js";
import { paging, pagingQuery, table } from "./table.js";

const hostsNamed = 3;

const selections = {
  current: { label: "Current", states: "PEND,PSUSP,RUN,SSUSP,USUSP,UNKWN,ZOMBI", none: "No job is running or waiting" },
  running: { label: "Running", states: "RUN,UNKWN,ZOMBI", none: "No job is running" },
  waiting: { label: "Waiting", states: "PEND,PSUSP", none: "No job is waiting" },
  suspended: { label: "Suspended", states: "SSUSP,USUSP", none: "No job is suspended" },
  failed: { label: "Failed", states: "EXIT", none: "No job has failed" },
  done: { label: "Done", states: "DONE", none: "No job is done" },
  all: { label: "All", states: "", none: "There is no job" },
};

export const isJobRef = (text) => /^[1-9]\d{0,17}(\[[1-9]\d{0,17}\])?$/.test(text);

// scope has the API's parameters that bound the list, such as { host }. omit names columns.
export async function jobList({ address, reader }, { scope = {}, title = "Jobs", show = "current", sort = "-id", size, omit = [] } = {}) {
  const { before } = address.parameters;
  const search = scope.id ? "" : (address.parameters.search ?? "");
  const selection = choose(address, { parameter: "show", label: "Show jobs", options: selections, byDefault: show, resets: { page: "", before: "" } });
  const place = paging(address, { sort, size });
  // As with bjobs, an id finds its job in any state.
  const wanted = isJobRef(search) ? { id: search } : { search, state: selection.states, before };
  const found = await reader.get("job-table", { ...scope, ...wanted, ...pagingQuery(place) });
  return card({ id: "jobs", title, tools: [!scope.id && searchField("Search these jobs", "Id, name, user, queue or project"), selection.tabs] },
    wanted.id && found.total > 0 && selection.name !== "all" && note("An id finds its job in any state."),
    before && note(`Only jobs before ${before}. `, link(address.with({ before: "", page: "" }), "Back to the newest")),
    table({
      kind: "jobs", columns: columns(reader.now).filter(({ label }) => !omit.includes(label)),
      rows: found.rows, key: jobRef, place, total: found.total, summary: totalText(found),
      ifEmpty: search ? `No ${selection.name === "all" || wanted.id ? "" : `${selection.name} `}job matches “${search}”.` : `${selection.none}.`,
    }),
    found.before && note(`Jobs before ${found.before} that have ended are left out. `, link(address.with({ before: found.before, page: "" }), "Look further back")));
}

function totalText({ total, counts }) {
  const jobs = countAll(counts);
  return `${plural(jobs, "job")}${jobs === total ? "" : ` in ${plural(total, "row")}`}: ${countsText(counts)}`;
}

const columns = (now) => [
  { label: "Job", sort: "-id", kind: "id", cell: (job) => linkTo("jobs", jobRef(job)) },
  { label: "Name", sort: "name", kind: "name", cell: (job) => job.name && element("span", { class: "clipped", title: job.name }, job.name) },
  { label: "State", sort: "state", kind: "state", cell: (job) => (job.array ? arrayState(job.array) : stateBadge(job.state)) },
  { label: "User", sort: "user", kind: "word", cell: (job) => linkTo("users", job.user) },
  { label: "Queue", sort: "queue", kind: "word", cell: (job) => linkTo("queues", job.queue) },
  { label: "Slots", sort: "-slots", kind: "number", cell: (job) => number(job.slots) },
  { label: "Submitted", kind: "number", cell: (job) => element("span", { title: moment(job.submitted) }, `${duration(secondsBetween(job.submitted, now))} ago`) },
  { label: "Elapsed", sort: "-elapsed", kind: "number", cell: (job) => !job.array && elapsed(job, now) },
  { label: "Hosts or reason", kind: "detail", cell: (job) => (job.array ? arrayDetail(job) : detail(job)) },
];

// elapsed is the time since the latest start, suspensions included.
export const elapsed = (job, now) => job.started && duration(secondsBetween(job.started, job.ended ?? now));
export const ending = (job) => [`exit code ${job.exit_code}`, job.exit_reason].filter(Boolean).join(", ");

const arrayState = (counts) => [element("span", {}, `Array of ${number(countAll(counts))}`), countsMeter(counts)];
const reason = (text) => element("span", { class: "clipped", title: text }, text);

function arrayDetail(job) {
  return [element("span", { class: "counts" }, countsText(job.array)), job.pend_reason && reason(job.pend_reason)];
}

function detail(job) {
  if (job.pend_reason) return reason(job.pend_reason);
  const more = job.hosts.length - hostsNamed;
  const hosts = [joined(job.hosts.slice(0, hostsNamed).map((host) => linkTo("hosts", host))), more > 0 && ` and ${number(more)} more`];
  return job.state === "EXIT" ? [ending(job), job.hosts.length > 0 && [" on ", hosts]] : hosts;
}
