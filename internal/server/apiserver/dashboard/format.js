// Numbers, sizes and times as people read them.

const rough = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const fine = new Intl.NumberFormat(undefined, { maximumFractionDigits: 2 });
const clocks = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export const number = (n) => (n > 0 && n < 0.005 ? `<${fine.format(0.01)}` : (Math.abs(n) < 10 ? fine : rough).format(n));
export const plural = (n, noun, nouns = `${noun}s`) => `${number(n)} ${n === 1 ? noun : nouns}`;
export const sum = (items, amount = (n) => n) => items.reduce((total, item) => total + amount(item), 0);
export const clock = (time) => clocks.format(new Date(time));
export const moment = (time) => time && dates.format(new Date(time));
export const secondsBetween = (from, until) => (new Date(until) - new Date(from)) / 1000;

// percent says 0% and 100% only when they are exact.
export function percent(share) {
  const rounded = Math.round(100 * share);
  if (rounded === 0 && share > 0) return "<1%";
  return rounded === 100 && share < 1 ? ">99%" : `${rounded}%`;
}

export function duration(seconds) {
  const s = Math.max(0, Math.floor(seconds));
  if (s < 60) return `${s}s`;
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(s / unit));
  const both = (first, rest, unit) => (rest ? `${first} ${rest}${unit}` : first);
  if (hours === 0) return both(`${minutes}m`, s % 60, "s");
  return days === 0 ? both(`${hours}h`, minutes % 60, "m") : both(`${days}d`, hours % 24, "h");
}

export function bytes(n) {
  const units = ["bytes", "KB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), units.length - 1);
  return `${rough.format(n / 1024 ** power)} ${units[power]}`;
}

export const megabytes = (n) => bytes(n * 2 ** 20);

// compareText puts node9 before node10.
export const compareText = new Intl.Collator(undefined, { numeric: true }).compare;
