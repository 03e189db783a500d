// Makes the page like a fresh copy by the least change, so that a refresh takes away no focus, selection or click.
// Nodes are matched by data-key, or else by their order.

export function patchChildren(parent, fresh) {
  const focused = document.activeElement;
  const focusedAt = [...parent.childNodes].findIndex((node) => node.contains(focused));
  const partners = matcher(parent);
  const wanted = fresh.map((node) => {
    const old = partners(node);
    return old ? patch(old, node) : node;
  });
  arrange(parent, wanted, focused);
  if (focusedAt >= 0 && !focused.isConnected && !parent.contains(document.activeElement)) {
    focusNear(wanted[Math.min(focusedAt, wanted.length - 1)] ?? parent);
  }
}

const kindOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function matcher(parent) {
  const unmatched = Map.groupBy(parent.childNodes, kindOf);
  return (node) => unmatched.get(kindOf(node))?.shift();
}

function patch(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (old.takeOver) {
    old.takeOver(fresh); // a custom element draws itself
  } else if (!old.isEqualNode(fresh) || old.querySelector("[data-drawn]")) {
    patchAttributes(old, fresh);
    patchChildren(old, [...fresh.childNodes]);
  }
  return old;
}

function patchAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name === "style") old.style.cssText = value;
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

// A node that moves loses the focus, so the others move round the one that has it.
function arrange(parent, wanted, focused) {
  const kept = new Set(wanted);
  for (const node of [...parent.childNodes]) {
    if (!kept.has(node)) node.remove();
  }
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next || node.contains(focused)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// focusNear is for when what had the focus is gone, as a job that has left a list. Its place in the list keeps it.
function focusNear(node) {
  for (let around = node; around; around = around.parentNode) {
    const target = around.matches?.("a[href]") ? around : around.querySelector?.("a[href]");
    if (target) return target.focus({ preventScroll: true });
  }
}
