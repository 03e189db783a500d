// The panel about one job, which leads with why it waits.
import { byId, duration, element, get, jobRef, number, stateBadge, update } from "./page.js";

const dialog = byId("detail");
let shown = "";

export function openDetail(ref) {
  shown = ref;
  byId("detail-title").textContent = `Job ${ref}`;
  byId("detail-body").replaceChildren();
  if (!dialog.open) dialog.showModal();
  refreshDetail();
}

export async function refreshDetail() {
  if (!dialog.open) return;
  const ref = shown;
  const parts = await get(`jobs/${encodeURIComponent(ref)}`).then(
    ({ body: job }) => [...whyParts(job), ...forecastParts(job), ...factParts(job), ...historyParts(job)],
    (error) => [element("p", { className: "empty" }, error.message)]);
  if (ref === shown) update(byId("detail-body"), parts);
}

const when = (time) => time && new Date(time).toLocaleString();

// section lays out the pairs that have a value, under a heading.
function section(heading, pairs) {
  const items = pairs.filter(([, value]) => value).flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
  return items.length ? [element("h3", {}, heading), element("dl", {}, ...items)] : [];
}

function whyParts({ why, state }) {
  if (!why) return [];
  const reservation = why.reserved_start ? `Its start is reserved for ${when(why.reserved_start)}.` : "Later jobs may not delay it.";
  return [
    element("h3", {}, state === "PEND" || state === "PSUSP" ? "Why it waits" : "Why it is suspended"),
    element("p", { id: "reason" }, why.summary),
    ...(why.reserved ? [element("p", {}, reservation)] : []),
    ...section("Hosts that cannot take it", why.hosts.map(({ count, cause, examples }) =>
      [`${number(count)} ${count === 1 ? "host" : "hosts"}`, `${cause} (${examples.join(", ")}${count > examples.length ? ", …" : ""})`])),
    ...section("Who holds what it needs", [
      ...why.holders.map((holder) => [
        element("button", { className: "link", onclick: () => openDetail(jobRef(holder)) }, jobRef(holder)),
        `${holder.user}: ${holder.holds}${holder.estimated_end ? `, until ${when(holder.estimated_end)}` : ""}`]),
      ["", why.more_holders && `and ${number(why.more_holders)} more`],
    ]),
  ];
}

function forecastParts({ forecast }) {
  if (!forecast) return [];
  return section("When it will start", [
    ["Earliest", when(forecast.earliest)], ["Likely", when(forecast.likely)], ["Latest", when(forecast.latest)],
    [forecast.likely ? "Latest unknown" : "Unknown", forecast.unknown],
  ]);
}

function factParts(job) {
  return section("Job", [
    ["State", stateBadge(job.state)],
    ["Name", job.name],
    ["User", job.user],
    ["Queue", job.queue],
    ["Project", job.project],
    ["Slots", number(job.slots)],
    ["Requirement", job.resreq && element("code", {}, job.resreq)],
    ["Run limit", job.run_limit_s && duration(job.run_limit_s)],
    ["Hosts", job.hosts.join(", ")],
    ["Submitted", when(job.submitted)],
    ["Exit code", job.exit_code !== null && `${job.exit_code} ${job.exit_reason} ${job.exit_message}`],
    ["CPU time", job.cpu_time_s && `${number(job.cpu_time_s)} s`],
    ["Memory", job.memory_bytes && `${number(job.memory_bytes / 2 ** 20)} MB`],
    ["Peak memory", job.peak_memory_bytes && `${number(job.peak_memory_bytes / 2 ** 20)} MB`],
  ]);
}

const historyParts = (job) =>
  section("History", (job.history ?? []).map((event) => [new Date(event.time).toLocaleTimeString(), event.text]));

byId("close-detail").onclick = () => dialog.close();
dialog.onclick = (event) => {
  if (event.target === dialog && event.clientX < dialog.getBoundingClientRect().left) dialog.close();
};
