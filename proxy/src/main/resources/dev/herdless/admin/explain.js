// The explain form, and the Explain button of a row.

import { defineButton, onSubmit, showOutcome } from "./actions.js";
import { post } from "./api.js";
import { copyable } from "./copy.js";
import { byId, el } from "./dom.js";
import { ago, bytes, seconds } from "./format.js";
import { line, pill, tagPills } from "./widgets.js";

/** The latest URL that came from a row in which it was cut or redacted. */
let inexactUrl = null;

function verdict({ cacheable, seen, reason }) {
  if (!cacheable) return pill("warn", `Not cached: ${reason}`);
  if (seen) return pill("good", "Cacheable");
  // The node cannot look up a request whose body is part of its key, and then leaves `seen` out.
  return pill("quiet", seen === false ? "Not seen yet" : "Allowed by the settings");
}

const keyParts = ({ url, headers, cookies, claims }) =>
  [url, ...headers, ...cookies.map((name) => `cookie ${name}`), ...claims.map((name) => `claim ${name}`)].join(" + ");

const invalidated = ({ urls, paths, tags, mutation }) =>
  [
    ...(mutation === "entities" ? ["the queries with the entities that it returns, or all if it returns none"] : []),
    ...urls.map((url) => el("code", url)),
    ...paths.map((path) => [el("code", path), ", with every query"]),
    ...tags.map((tag) => ["the tag", tagPills([tag])]),
  ].map((text) => line(mutation ? "A mutation purges" : "Purges", text));

function explanation(result) {
  const { key, entry, invalidates, last_refusal: refusal } = result;
  return [
    el("p", verdict(result), " on route ", el("b", result.route)),
    result.warning && el("p.banner.bad", result.warning),
    result.cacheable && result.seen === false && el("p", "The settings allow caching it, but this node has no response for it, and the origin may still forbid it."),
    el("p", result.why),
    copyable(result.fix),
    result.header && line("Header", el("code", result.header)),
    result.origin_path && line("Sent as", el("code", result.origin_path)),
    key && line("Key", el("code", keyParts(key))),
    invalidates && invalidated(invalidates),
    entry && line("Entry", entry.state, entry.status && `, age ${seconds(entry.age_seconds)}, ${bytes(entry.bytes)}`, tagPills(entry.tags)),
    refusal &&
      refusal.reason !== result.reason && [
        line("Recently", `A ${refusal.status} response for this ${refusal.of} was not stored ${ago(refusal.seconds_ago)}. ${refusal.why}`),
        copyable(refusal.fix),
      ],
  ];
}

function parseHeaders(text) {
  const headers = new Map();
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const colon = line.indexOf(":");
    if (colon < 1) throw new Error("Write each header as Name: value.");
    const [name, value] = [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
    const separator = name.toLowerCase() === "cookie" ? "; " : ", ";
    headers.set(name, headers.has(name) ? headers.get(name) + separator + value : value);
  }
  return Object.fromEntries(headers);
}

onSubmit("explain", ({ verb, url, headers }) =>
  showOutcome("explanation", async () => [
    url.value === inexactUrl && el("p.warn", "This explanation is approximate, because part of the URL is cut or redacted."),
    explanation(await post("explain", { method: verb.value, url: url.value.trim(), headers: parseHeaders(headers.value) })),
  ]),
);

/** Goes through the form, where headers can then be added. */
export const explainButton = defineButton("explain", "Explain", ({ url, exact }) => {
  const form = byId("explain");
  form.reset();
  form.elements.url.value = url;
  inexactUrl = exact ? null : url;
  form.requestSubmit();
  form.focus({ preventScroll: true });
  form.scrollIntoView();
});
