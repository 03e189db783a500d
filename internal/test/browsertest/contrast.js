// Finds the text that falls short of WCAG 2's contrast: 4.5 to 1, or 3 to 1 for large text.

// A canvas reads every notation of a colour, and lays one over another as the page does.
const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

const blends = new Map();

function blend(layers) {
  const key = layers.join();
  if (!blends.has(key)) {
    for (const [colour, opacity] of layers) {
      Object.assign(pixel, { fillStyle: colour, globalAlpha: opacity });
      pixel.fillRect(0, 0, 1, 1);
    }
    blends.set(key, [...pixel.getImageData(0, 0, 1, 1).data.slice(0, 3)]);
  }
  return blends.get(key);
}

function luminance(channels) {
  const [r, g, b] = channels.map((c) => (c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

function canvasColour() {
  const schemes = getComputedStyle(document.documentElement).colorScheme;
  const dark = schemes.includes("dark") && (!schemes.includes("light") || matchMedia("(prefers-color-scheme: dark)").matches);
  return dark ? "#121212" : "#fff";
}

function contrastOf(element) {
  const styles = [];
  for (let e = element; e; e = e.parentElement) styles.unshift(getComputedStyle(e));
  const behind = [[canvasColour(), 1]];
  let opacity = 1;
  for (const style of styles) {
    opacity *= style.opacity;
    behind.push([style.backgroundColor, opacity]);
  }
  const own = styles.at(-1);
  const ink = element instanceof SVGElement ? [own.fill, opacity * own.fillOpacity] : [own.color, opacity];
  const [a, b] = [luminance(blend(behind)), luminance(blend([...behind, ink]))];
  return (Math.max(a, b) + 0.05) / (Math.min(a, b) + 0.05);
}

function neededBy(element) {
  const { fontSize, fontWeight } = getComputedStyle(element);
  return parseFloat(fontSize) >= (fontWeight >= 700 ? 18.66 : 24) ? 3 : 4.5;
}

function isRead(element) {
  const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  return hasText && element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
    element.getBoundingClientRect().width > 1 && !element.closest(":disabled");
}

// faintTexts describes one text for each kind of element that fails.
function faintTexts() {
  const faults = new Map();
  for (const element of [...document.body.querySelectorAll("*")].filter(isRead)) {
    const contrast = contrastOf(element);
    if (contrast < neededBy(element)) {
      const kind = `${contrast.toFixed(2)}:1 in ${[element.localName, ...element.classList].join(".")}`;
      faults.set(kind, `${kind} "${element.textContent.trim().slice(0, 40)}"`);
    }
  }
  return [...faults.values()];
}
