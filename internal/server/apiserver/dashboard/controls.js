// Turns typing and clicks into changes of address. Pages have no handlers of their own, so any node can be patched.
import { addressOf, readAddress } from "./address.js";

const typingPause = 250;

let typing = null;

export function listenToControls() {
  const main = document.querySelector("main");
  main.addEventListener("input", ({ target }) => {
    clearTimeout(typing);
    const { path } = readAddress();
    typing = setTimeout(() => search(target, path), typingPause);
  });
  main.addEventListener("click", followRow);
  main.addEventListener("keydown", moveBetweenRows);
  document.getElementById("skip").addEventListener("click", () => main.focus());
  document.getElementById("find").addEventListener("submit", findJob);
}

// A search is one step for Back, however many pauses there were in typing it.
function search(field, typedAt) {
  typing = null;
  const address = readAddress();
  // The field stays on the screen until the next page has come.
  if (!field.isConnected || address.path !== typedAt) return;
  const next = address.with({ [field.name]: field.value.trim(), [field.dataset.resets]: "" });
  if (address.parameters[field.name]) location.replace(next);
  else location.assign(next);
}

// showSearches makes the fields agree with the address, as after Back.
export function showSearches({ parameters }) {
  if (typing !== null || parameters.search !== readAddress().parameters.search) return;
  for (const field of document.querySelectorAll("main input")) {
    const text = parameters[field.name] ?? "";
    if (field.value.trim() !== text) field.value = text;
  }
}

const linkOf = (row) => row?.querySelector(":scope > :first-child a");

function moveBetweenRows(event) {
  const row = event.target.closest("tbody tr");
  const next = linkOf({ ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[event.key]);
  if (!next) return;
  event.preventDefault();
  next.focus();
}

function followRow({ target }) {
  if (target.closest("a") || !getSelection().isCollapsed) return;
  linkOf(target.closest("tbody tr"))?.click();
}

function findJob(event) {
  event.preventDefault();
  const text = event.target.querySelector("input").value.trim();
  event.target.reset();
  location.assign(addressOf("jobs", "", { show: "all", search: text }));
}
