// A host's GPUs and bound CPUs, with the jobs that have them.
import { element, joined } from "../dom.js";
import { megabytes, plural } from "../format.js";
import { badge, card, linkTo } from "./card.js";
import { localTable, paging, textColumn } from "./table.js";

const nameOf = (device) => `${device.type.toUpperCase()} ${device.id}`;
const jobLinks = (refs) => joined(refs.map((ref) => linkTo("jobs", ref)));

function stateOf({ jobs, suspended_jobs: suspended, shared }) {
  if (jobs.length > 0) return badge("blue", shared ? "shared" : "in use");
  return suspended.length > 0 ? badge("violet", "suspended") : badge("green", "free");
}

function memoryOf({ memory_mb: size, reserved_memory_mb: reserved }) {
  return size && (reserved ? `${megabytes(reserved)} of ${megabytes(size)} reserved` : megabytes(size));
}

const columns = [
  textColumn("Device", "place", nameOf),
  { label: "State", kind: "state", cell: stateOf },
  { label: "Model", cell: (device) => device.model && element("span", { title: device.uuid }, device.model) },
  { label: "Memory", cell: memoryOf },
  { label: "Jobs", kind: "detail", cell: ({ jobs, suspended_jobs: suspended }) => [jobLinks(jobs), suspended.length > 0 && [" suspended: ", jobLinks(suspended)]] },
];

export function devicesCard(address, devices = []) {
  if (devices.length === 0) return null;
  const count = (type, noun) => {
    const n = devices.filter((device) => device.type === type).length;
    return n > 0 ? plural(n, noun) : [];
  };
  return card({ id: "devices", title: "Devices" }, localTable({
    columns, rows: devices.map((device, place) => ({ ...device, place })), key: nameOf, place: paging(address, { sort: "place", prefix: "devices.", size: 16 }),
    summary: [count("gpu", "GPU"), count("cpu", "bound CPU")].flat().join(", "),
  }));
}

// jobDevices names what a job was given on each host.
export const jobDevices = (given = []) =>
  given.map(({ host, type, ids, shared }) => element("div", {}, `${type.toUpperCase()} ${ids.join(", ")} on ${host}${shared ? ", shared" : ""}`));
