// Shows the page that the address names, and keeps it fresh.
// It asks again and again and holds no connection open, since a browser's tabs share only six.
import { readAddress } from "./address.js";
import { Outage, Reader } from "./api.js";
import { noteAnswer, noteOutage, noteQuestion, showConnection } from "./connection.js";
import { listenToControls, showSearches } from "./controls.js";
import { keepScrollPositions, showCluster, showPage, showSection } from "./frame.js";
import { message } from "./parts/card.js";
import { pageAt } from "./routes.js";

const [shortestPause, longestPause] = [1000, 2000];

let current, shownSubject;

async function visit() {
  current?.stop();
  const address = readAddress();
  const reader = (current = new Reader());
  document.querySelector("main").ariaBusy = true;
  showSection(address.section);
  for (let isShown = false; !reader.isStopped; ) {
    const start = Date.now();
    try {
      await refresh(address, reader);
      isShown = true;
    } catch (error) {
      if (reader.isStopped) return;
      if (!(error instanceof Outage)) reportError(error);
      noteOutage(error.message);
      // What is on the screen belongs to another address.
      if (!isShown) show(address, { title: "No connection", parts: [message("This page will appear once the controller answers.")] });
    }
    await reader.pause(Math.min(Math.max(2 * (Date.now() - start), shortestPause), longestPause));
  }
}

async function refresh(address, reader) {
  noteQuestion();
  const cluster = await reader.get("cluster");
  reader.begin(new Date(cluster.time));
  const page = await pageAt(address, reader);
  if (reader.isStopped) return;
  showCluster(cluster);
  show(address, page);
  noteAnswer(reader.oldest);
}

function show(address, page) {
  const isNew = address.path !== shownSubject;
  showPage(page, { isNew, takesFocus: isNew && shownSubject !== undefined });
  shownSubject = address.path;
  showSearches(address);
}

listenToControls();
keepScrollPositions();
addEventListener("hashchange", visit);
// A browser holds back the timers of a hidden tab.
document.addEventListener("visibilitychange", () => {
  showConnection();
  current.wake();
});
setInterval(showConnection, 500);
visit();
