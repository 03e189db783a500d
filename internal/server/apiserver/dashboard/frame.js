// Fills in what index.html has around every page.
import { element, setText } from "./dom.js";
import { patchChildren } from "./patch.js";

const main = document.querySelector("main");
let clusterName = "";

export function showCluster({ name, version, policy, leader }) {
  clusterName = name;
  setText("cluster", name);
  setText("about", `XCE ${version} · policy ${policy} · led by ${leader}`);
}

export function showSection(section) {
  for (const link of document.querySelectorAll("#sections a")) {
    link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  }
}

// A page is { title, parts }, and may have a subtitle and a badge.
export function showPage({ title, subtitle, badge, parts }, { isNew, takesFocus }) {
  document.title = [title, clusterName, "XCE"].filter(Boolean).join(" · ");
  const heading = element("header", {}, element("h1", {}, title), badge, subtitle && element("p", { class: "muted" }, subtitle));
  const children = [heading, ...parts.filter(Boolean)];
  if (isNew) main.replaceChildren(...children);
  else patchChildren(main, children);
  main.ariaBusy = false;
  if (isNew) scrollTo(0, history.state?.top ?? 0);
  if (takesFocus) main.focus({ preventScroll: true });
}

// After Back or Reload the browser would scroll before the page is there, so each entry of the history keeps its own place.
export function keepScrollPositions() {
  history.scrollRestoration = "manual";
  addEventListener("scrollend", () => main.ariaBusy === "false" && history.replaceState({ top: scrollY }, ""));
}
