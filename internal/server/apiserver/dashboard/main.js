// Keeps the page live. An event only says that it is time to ask again, so a storm of them costs little.
import { refreshDetail } from "./detail.js";
import { showHosts } from "./hosts.js";
import { refreshJobs } from "./jobs.js";
import { showOverview } from "./overview.js";
import { byId, get } from "./page.js";

const shortestPause = 300;
const idlePause = 3000;
const silenceLimit = 15_000;
const retryDelay = 1000;

let streamWorks, queriesWork;
let changed = true;

function showConnection() {
  const lost = streamWorks === false || queriesWork === false;
  if (!lost && !(streamWorks && queriesWork)) return;
  document.body.dataset.connection = lost ? "lost" : "live";
  byId("connection").textContent = lost ? "Disconnected" : "Live";
}

function listen() {
  const stream = new EventSource("api/v1/events");
  let heard = Date.now();
  const watchdog = setInterval(() => Date.now() - heard > silenceLimit && stream.onerror(), 1000);
  stream.onerror = () => {
    clearInterval(watchdog);
    stream.close();
    streamWorks = false;
    showConnection();
    setTimeout(listen, retryDelay);
  };
  for (const name of ["ready", "ping", "job", "host", "host_removed"]) {
    stream.addEventListener(name, () => {
      heard = Date.now();
      changed ||= name !== "ping";
      streamWorks = true;
    });
  }
}

async function refresh() {
  const { body: summary } = await get("summary");
  showOverview(summary);
  showHosts(summary.hosts);
  await Promise.all([refreshJobs(summary), refreshDetail()]);
}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function keepFresh() {
  for (let last = 0; ; await sleep(shortestPause)) {
    if (last && (document.hidden || (!changed && Date.now() - last < idlePause))) continue;
    const start = Date.now();
    changed = false;
    try {
      await refresh();
      queriesWork = true;
    } catch (error) {
      console.error(error);
      queriesWork = false;
    }
    showConnection();
    last = Date.now();
    await sleep(Math.min(3 * (last - start), idlePause));
  }
}

listen();
keepFresh();
