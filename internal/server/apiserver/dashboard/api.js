// Reads the API for one visit to one page, and knows how old the answers are.
import { queryOf } from "./address.js";

const requestLimit = 40_000;
const historyPatience = 700;

// An Outage means that nothing can be known for now, and a Refusal that this question has no answer.
export class Outage extends Error {}
export class Refusal extends Error {}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Reader {
  // now is the controller's time. oldest is when, by this machine's clock, the oldest answer of a refresh was made.
  now;
  oldest = Infinity;
  wake = () => {};
  #stopping = new AbortController();
  #histories = new Map();

  get isStopped() {
    return this.#stopping.signal.aborted;
  }

  stop() {
    this.#stopping.abort();
  }

  pause(ms) {
    return Promise.race([sleep(ms), new Promise((resolve) => (this.wake = resolve))]);
  }

  begin(now) {
    this.now = now;
    this.oldest = Date.now();
  }

  async get(route, parameters) {
    const { body, made } = await this.#fetch(route, parameters);
    this.oldest = Math.min(this.oldest, made);
    return body;
  }

  // history is for sums over the past, which may be slow and must not hold up the page.
  // It returns the latest { body, made } that there is, or null before the first.
  async history(route, parameters) {
    const key = `${route}?${queryOf(parameters)}`;
    const history = this.#histories.get(key) ?? { latest: null };
    this.#histories.set(key, history);
    history.request ??= this.#fetch(route, parameters)
      .then((latest) => Object.assign(history, { latest, error: null }), (error) => (history.error = error))
      .finally(() => (history.request = null));
    await Promise.race([history.request, sleep(historyPatience)]);
    if (history.error instanceof Refusal) throw history.error;
    return history.latest;
  }

  async #fetch(route, parameters = {}) {
    // Unlike a relative address, this leaves out a password in the page's own, which fetch would refuse.
    const address = new URL(`api/v1/${route}?${queryOf(parameters)}`, location.origin + location.pathname);
    const signal = AbortSignal.any([this.#stopping.signal, AbortSignal.timeout(requestLimit)]);
    let response, body;
    try {
      response = await fetch(address, { signal, headers: { "Cache-Control": "max-stale" } });
      body = await response.json();
    } catch {
      throw new Outage("The connection to the controller is lost");
    }
    if (response.status === 401) throw new Outage("The token is no longer accepted (reload to give another)");
    if (response.status > 501) throw new Outage("No leading controller answers");
    if (!response.ok) throw new Refusal(body.error);
    return { body, made: Date.now() - 1000 * response.headers.get("Age") };
  }
}
