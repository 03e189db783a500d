// Makes nodes. Text enters the page only as text nodes and attributes, so it is never markup.

const isPresent = (value) => value !== undefined && value !== null && value !== false;

// element leaves out the attributes and children that are false or missing. A child may be a list.
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") node.style.cssText = value; // the content policy forbids the attribute
    else if (isPresent(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => isPresent(child) && child !== ""));
  return node;
}

// setText leaves the same text alone, since a screen reader would announce it again.
export function setText(id, text) {
  const node = document.getElementById(id);
  if (node.textContent !== text) node.textContent = text;
}

export const joined = (nodes, separator = ", ") => nodes.flatMap((node, i) => (i ? [separator, node] : [node]));
