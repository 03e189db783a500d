// How full a pool is. What is not free is taken, whether by jobs or by others.
import { element } from "../dom.js";
import { number } from "../format.js";
import { badge, empty, linkTo, meter } from "./card.js";

export const poolsOf = (resources) => resources.flatMap((resource) => resource.pools.map((pool) => ({ ...pool, resource: resource.name })));
export const noPools = "No shared resources are configured.";

const sizeOf = (pool) => pool.total ?? pool.used + pool.available;
const notFree = (pool) => Math.max(sizeOf(pool) - pool.used - pool.available, 0);

export function poolBadge(pool) {
  if (pool.stale) return badge("red", "stale");
  return pool.available <= 0 && badge("amber", "full");
}

export function freeText(pool) {
  if (pool.stale) return "none can be taken";
  return `${number(Math.max(pool.available, 0))}${pool.total === null ? "" : ` of ${number(pool.total)}`} free`;
}

export function takenText(pool) {
  const others = pool.outside > 0 && `${number(pool.outside)} outside the cluster`;
  return [`${number(pool.used)} held by jobs`, others, pool.stale].filter(Boolean).join(", ");
}

export function poolMeter(pool) {
  if (sizeOf(pool) === 0) return meter([["grey", 1]], 1);
  return meter([["blue", pool.used], [pool.stale ? "grey" : "violet", notFree(pool)]], sizeOf(pool));
}

export function poolGauges(pools) {
  if (pools.length === 0) return empty(noPools);
  return pools.map((pool) => element("div", { class: "gauge", "data-key": pool.name },
    element("p", {}, element("span", {}, linkTo("pools", pool.name), " ", poolBadge(pool)), element("span", {}, freeText(pool))),
    poolMeter(pool), element("p", { class: "muted" }, takenText(pool))));
}
