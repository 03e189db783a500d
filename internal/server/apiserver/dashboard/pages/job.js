// One job, one element or a whole array. It leads with why it waits.
import { addressOf } from "../address.js";
import { Refusal } from "../api.js";
import { element, joined } from "../dom.js";
import { bytes, duration, moment, number, plural, secondsBetween } from "../format.js";
import { card, facts, link, linkTo, note } from "../parts/card.js";
import { jobDevices } from "../parts/devices.js";
import { ending, isJobRef, jobList, elapsed } from "../parts/joblist.js";
import { countAll, countsMeter, countsText, jobRef, stateBadge, waits } from "../parts/states.js";
import { table } from "../parts/table.js";

export async function jobPage(view) {
  const { address: { name: ref }, reader } = view;
  const [row] = isJobRef(ref) ? (await reader.get("job-table", { id: ref })).rows : [];
  if (!row) throw new Refusal(`there is no job ${ref}`);
  const job = await reader.get(`jobs/${encodeURIComponent(ref)}`);
  if (row.array) return arrayPage(view, row.array, job);
  return {
    title: `Job ${ref}`, badge: stateBadge(job.state), subtitle: job.name,
    parts: [
      whyCard(job), forecastCard(job, reader.now),
      card({ id: "facts", title: "Facts", width: "half" }, facts([...requestFacts(job), ...runFacts(job, reader.now)])),
      historyCard(job),
    ],
  };
}

// job is the array's first waiting element, or else its first.
function arrayPage(view, counts, job) {
  return {
    title: `Array ${job.id}`, subtitle: job.name,
    parts: [
      card({ id: "progress", title: plural(countAll(counts), "element") }, countsMeter(counts), element("p", { class: "counts" }, countsText(counts)),
        element("div", { class: "columns" }, facts(requestFacts({ ...job, index: 0 })))),
      waits(job) && job.why && card({ id: "why", title: "Why the next one waits", width: "two-thirds" },
        element("p", { id: "reason" }, job.why.summary), note("More is on the page of ", linkTo("jobs", jobRef(job)), ".")),
      forecastCard(job, view.reader.now),
      jobList(view, { scope: { id: job.id, elements: true }, title: "Elements", show: "all", sort: "id", omit: ["Name", "User", "Queue", "Submitted"] }),
    ],
  };
}

function whyCard(job) {
  const { why } = job;
  if (!why) return null;
  const reserved = why.reserved_start ? `Its start is reserved for ${moment(why.reserved_start)}.` : "Later jobs may not delay it.";
  return card({ id: "why", title: waits(job) ? "Why it waits" : "Why it is suspended", width: job.forecast && "two-thirds" },
    element("p", { id: "reason" }, why.summary), why.place && note(placeText(why.place)), why.reserved && note(reserved), why.note && note(why.note),
    why.hosts.length > 0 && [element("h3", {}, "Hosts that cannot take it"), facts(why.hosts.map(refusingHosts))],
    why.holders.length > 0 && [element("h3", {}, "Who holds what it needs"), table({ columns: holderColumns, rows: why.holders, key: jobRef })],
    why.more_holders > 0 && note(`And ${number(why.more_holders)} more.`));
}

const placeText = ({ ahead, at_least: atLeast }) =>
  (ahead === 0 ? "It is first in line." : `It has ${atLeast ? "at least " : ""}${plural(ahead, "job")} ahead of it.`);

const refusingHosts = ({ count, cause, examples }) =>
  [plural(count, "host"), [`${cause} (`, joined(examples.map((host) => linkTo("hosts", host))), count > examples.length && ", …", ")"]];

const holderColumns = [
  { label: "Job", cell: (holder) => linkTo("jobs", jobRef(holder)) },
  { label: "User", cell: (holder) => linkTo("users", holder.user) },
  { label: "Holds", cell: (holder) => holder.holds },
  { label: "Expected end", cell: (holder) => moment(holder.estimated_end) ?? "unknown" },
];

function forecastCard({ forecast }, now) {
  if (!forecast) return null;
  const ahead = (time) => (secondsBetween(now, time) >= 1 ? `in ${duration(secondsBetween(now, time))}` : "now");
  const when = (time) => (time ? [ahead(time), element("div", { class: "muted" }, moment(time))] : "unknown");
  return card({ id: "forecast", title: "When it will start", width: "third" },
    facts([["Earliest", when(forecast.earliest)], ["Likely", when(forecast.likely)], ["Latest", when(forecast.latest)]]),
    forecast.unknown && note(`Unknown because ${forecast.unknown}.`));
}

const requestFacts = (job) => [
  ["Array", job.index && linkTo("jobs", `${job.id}`)],
  ["User", linkTo("users", job.user)],
  ["Queue", linkTo("queues", job.queue)],
  ["Project", linkTo("projects", job.project)],
  ["Job group", job.job_group],
  ["Application", job.application],
  ["Reservation", job.reservation && link(addressOf("reservations"), job.reservation)],
  ["Slots", number(job.slots)],
  ["Requirement", job.resreq && element("code", {}, job.resreq)],
  ["Run limit", job.run_limit_s && duration(job.run_limit_s)],
  ["Submitted", moment(job.submitted)],
];

const runFacts = (job, now) => [
  ["Started", moment(job.started)],
  ["Ended", moment(job.ended)],
  ["Elapsed", elapsed(job, now)],
  ["Attempt", job.attempt > 1 && number(job.attempt)],
  ["Hosts", joined(job.hosts.map((host) => linkTo("hosts", host)))],
  ["Devices", jobDevices(job.devices)],
  ["Result", job.exit_code !== null && [ending(job), job.exit_message && `: ${job.exit_message}`]],
  ["CPU time", job.cpu_time_s && (job.cpu_time_s < 60 ? `${number(job.cpu_time_s)}s` : duration(job.cpu_time_s))],
  ["Memory", job.memory_bytes && bytes(job.memory_bytes)],
  ["Peak memory", job.peak_memory_bytes && bytes(job.peak_memory_bytes)],
];

function historyCard({ history = [] }) {
  return card({ id: "history", title: "History", width: "half" }, element("ol", { class: "events" }, history.map((event) =>
    element("li", {}, element("span", { class: "muted" }, moment(event.time)), stateBadge(event.state), element("span", {}, event.text)))));
}
