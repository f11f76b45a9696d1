// The browser of this node's entries. Unlike the rest of the page, it is loaded only when asked for.

import { onAnnounced, onSubmit } from "./actions.js";
import { get } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { bytes, counted, seconds, timeLeft, timeOfDay } from "./format.js";
import { urlRow } from "./urls.js";
import { numbers } from "./widgets.js";

const PAGE_SIZE = 50;

/** The node examines only so many entries for a call, so a rare match takes several. After this many, the user decides. */
const MAX_CALLS_PER_PAGE = 20;

/** `starts` has the cursor of each page up to the one shown, and `next` that of the page after it, if there is one. */
let shown = { filter: {}, starts: [null], next: null };
let loads = 0;

const row = (entry) =>
  urlRow(entry, entry.url, [
    el("td", el("div.clamp", entry.route), entry.varies_by.length > 0 && el("small.clamp", `varies by ${entry.varies_by.join(", ")}`)),
    numbers(String(entry.status), bytes(entry.bytes), seconds(entry.age), timeLeft(entry.ttl)),
  ]);

async function fetchPage(filter, start) {
  const entries = [];
  let next = start;
  for (let calls = 0; calls < MAX_CALLS_PER_PAGE; calls++) {
    const part = await get("entries", { ...filter, limit: PAGE_SIZE - entries.length, after: next });
    entries.push(...part.entries);
    next = part.next;
    if (!next || entries.length === PAGE_SIZE) break;
  }
  return { entries: entries.toSorted((a, b) => a.url.localeCompare(b.url, "en", { numeric: true })), next };
}

/** The latest call takes over from one that is still waiting. */
async function load(filter, starts) {
  const own = ++loads;
  const { entries = [], next, problem } = await fetchPage(filter, starts.at(-1)).catch((problem) => ({ problem }));
  if (own !== loads) return;
  if (starts !== shown.starts) byId("entry-rows").closest(".scroll").scrollTop = 0;
  shown = { filter, starts, next };
  byId("entry-rows").replaceChildren(...entries.map(row));
  const page = next || starts.length > 1 ? `Page ${starts.length}: ` : "";
  const summary = `${page}${counted(entries.length, "entry", "entries")}, as of ${timeOfDay(new Date())}.`;
  fill("entries-status", problem ? el("span.bad", problem.message) : summary);
  offer("entries-previous", starts.length > 1);
  offer("entries-next", next);
}

function offer(buttonId, isPossible) {
  if (!isPossible && document.activeElement === byId(buttonId)) byId("entries-status").focus();
  byId(buttonId).hidden = !isPossible;
}

export const reloadEntries = () => load(shown.filter, shown.starts);

onSubmit("entry-search", ({ prefix, tag, route }) => load({ prefix: prefix.value.trim(), tag: tag.value.trim(), route: route.value.trim() }, [null]));
byId("entries-previous").addEventListener("click", () => load(shown.filter, shown.starts.slice(0, -1)));
byId("entries-next").addEventListener("click", () => load(shown.filter, [...shown.starts, shown.next]));
onAnnounced("purged", reloadEntries);
