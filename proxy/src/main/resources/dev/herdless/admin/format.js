// Formats numbers for display, and builds elements without parsing any HTML.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const count = (n) => (n < 1e6 ? Math.round(n).toLocaleString("en") : compact.format(n));
export const rate = (n) => (n < 10 ? short.format(Math.round(n * 10) / 10) : count(n));
export const brief = (n) => compact.format(n);
export const percent = (part, whole) => (whole ? `${Math.floor((1000 * part) / whole) / 10}%` : "–");
export const millis = (ms) => (!ms ? "–" : ms < 1000 ? `${short.format(Math.max(0.01, +ms.toFixed(2)))} ms` : seconds(ms / 1000));

export function seconds(s) {
  const [size, unit] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([size]) => s >= 2 * size) ?? [1, "s"];
  return `${short.format(+(s / size).toFixed(1))} ${unit}`;
}

export function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, n)) / 10));
  return `${short.format(n / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** el("td.n", "text", child) is a td of class n. Strings become text nodes; false, null and "" are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

export const byId = (id) => document.getElementById(id);

/** Replaces only the children that changed, so that selected text stays selected while the page updates. */
export function fill(id, children) {
  const parent = byId(id);
  const fresh = [children].flat().filter(Boolean).map((child) => (child instanceof Node ? child : new Text(child)));
  fresh.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}
