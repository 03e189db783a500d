// Says how fresh the page is. That goes by the age of what it shows, so a request that hangs cannot leave it "Live".
import { setText } from "./dom.js";
import { clock, duration } from "./format.js";

const liveLimit = 5000;
const silenceLimit = 8000;

// asked is when the oldest question that has no answer was put, or null.
let asked = null;
let shownAsOf = null;
let outage = "";

export function noteQuestion() {
  asked ??= Date.now();
}

export function noteAnswer(made) {
  [asked, shownAsOf, outage] = [null, made, ""];
  showConnection();
}

export function noteOutage(cause) {
  outage = cause;
  showConnection();
}

function connection() {
  if (outage) return { state: "lost", label: "Disconnected", cause: outage };
  if (asked && Date.now() - asked > silenceLimit) return { state: "lost", label: "No answer", cause: "The controller is slow to answer" };
  if (shownAsOf === null) return { state: "connecting", label: "Connecting" };
  const age = Date.now() - shownAsOf;
  return age > liveLimit ? { state: "behind", label: `${duration(age / 1000)} behind` } : { state: "live", label: "Live" };
}

export function showConnection() {
  const { state, label, cause } = connection();
  const since = shownAsOf === null ? "" : `, so this page is as of ${clock(shownAsOf)}`;
  document.body.dataset.connection = state;
  setText("connection", label);
  setText("lost", cause ? `${cause}${since}. Trying again…` : "");
}
