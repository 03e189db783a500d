// The words and colours for the states of jobs and hosts.
import { number, sum } from "../format.js";
import { badge, meter } from "./card.js";

export const jobStates = {
  DONE: { word: "done", tone: "green" },
  EXIT: { word: "failed", tone: "red" },
  RUN: { word: "running", tone: "blue" },
  SSUSP: { word: "suspended by the system", tone: "violet" },
  USUSP: { word: "suspended by hand", tone: "violet" },
  UNKWN: { word: "on a silent host", tone: "grey" },
  ZOMBI: { word: "killed on a silent host", tone: "grey" },
  PEND: { word: "waiting", tone: "amber" },
  PSUSP: { word: "held", tone: "amber" },
};

export const jobRef = (job) => (job.index && !job.array ? `${job.id}[${job.index}]` : `${job.id}`);
export const waits = (job) => job.state === "PEND" || job.state === "PSUSP";
export const stateBadge = (state) => badge(jobStates[state]?.tone ?? "grey", state);

// counts has a number for each state that there are jobs in.
export const countAll = (counts) => sum(Object.values(counts));
const present = (counts) => Object.entries(jobStates).filter(([state]) => counts[state]);
export const countsText = (counts) => present(counts).map(([state, { word }]) => `${number(counts[state])} ${word}`).join(", ");
export const countsMeter = (counts) => meter(present(counts).map(([state, { tone }]) => [tone, counts[state]]), countAll(counts));

// A host of a group without a tone is drawn by its load.
export const hostGroups = {
  open: { word: "open", statuses: ["ok"] },
  full: { word: "full", statuses: ["closed_Full"] },
  exclusive: { word: "closed by an exclusive job", tone: "teal", statuses: ["closed_Excl"] },
  closed: { word: "closed or locked", tone: "amber", statuses: ["closed_Adm", "closed_Lock"] },
  overloaded: { word: "overloaded", tone: "violet", statuses: ["closed_Busy"] },
  window: { word: "outside their window", tone: "grey", statuses: ["closed_Wind"] },
  faulty: { word: "closed by a fault", tone: "pink", statuses: ["closed_Sick"] },
  unavailable: { word: "unavailable", tone: "red", statuses: ["unavail"] },
};

const hostTones = new Map(Object.values(hostGroups).flatMap(({ tone, statuses }) => statuses.map((status) => [status, tone])));
export const hostTone = (host) => hostTones.get(host.status);
export const hostBadge = (host) => badge(hostTone(host) ?? (host.status === "ok" ? "green" : "blue"), host.status);
