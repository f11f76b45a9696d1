// Talks to the admin API: polls /stats, asks for the token if one is required, and handles the forms.

import { drawLatency, drawResults } from "./charts.js";
import { byId, el, fill } from "./format.js";
import { explanation, receipt, showStats } from "./panels.js";

const POLL_MILLIS = 1000;
const TIMEOUT_MILLIS = 10000;

// The token is stored for this tab only, and is sent only in the Authorization header.
let token = sessionStorage.getItem("token");
let nextPoll;

/** Sends a POST if there is a body, otherwise a GET. An error response is thrown, with its detail and status. */
async function call(path, body) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MILLIS),
  });
  const json = await response.json();
  if (response.headers.get("Content-Type") === "application/problem+json") {
    throw Object.assign(new Error(json.detail), { status: response.status });
  }
  return json;
}

function showState(tone, text) {
  byId("state").className = `pill ${tone}`;
  fill("state", text);
}

function askForToken(problem) {
  document.querySelector("main").hidden = true;
  byId("sign-in").hidden = false;
  fill("sign-in-problem", token && problem.message);
  showState("quiet", "Signed out");
  byId("token").select();
  byId("token").focus();
}

async function poll() {
  try {
    if (!document.hidden) {
      const stats = await call("stats");
      byId("sign-in").hidden = true;
      document.querySelector("main").hidden = false;
      showState(...(stats.ready ? ["good", "Live"] : ["warn", "Not ready"]));
      showStats(stats);
      drawResults(stats.history);
      drawLatency(stats.history);
    }
  } catch (problem) {
    if (problem.status === 401) return askForToken(problem);
    showState("bad", problem.status ? problem.message : "No response from this node; retrying");
  }
  clearTimeout(nextPoll);
  nextPoll = setTimeout(poll, POLL_MILLIS);
}

function onSubmit(formId, outcomeId, action) {
  byId(formId).addEventListener("submit", async (event) => {
    event.preventDefault();
    fill(outcomeId, []);
    try {
      fill(outcomeId, await action(event.target.elements));
    } catch (problem) {
      fill(outcomeId, el("span.bad", problem.message));
    }
  });
}

function parseHeaders(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const colon = line.indexOf(":");
      if (colon < 1) throw new Error("Write each header as Name: value.");
      return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
    }),
  );
}

onSubmit("sign-in", "sign-in-problem", () => {
  token = byId("token").value.trim();
  sessionStorage.setItem("token", token);
  poll();
});

onSubmit("explain", "explanation", async ({ verb, url, headers }) =>
  explanation(await call("explain", { method: verb.value, url: url.value, headers: parseHeaders(headers.value) })),
);

onSubmit("purge", "receipt", async ({ by, value, soft }) => {
  const all = by.value === "all";
  if (all && !confirm("Purge every entry on every node?")) return [];
  return receipt(await call("purge", { [by.value]: all || [value.value.trim()], soft: soft.checked }));
});

byId("purge").elements.by.addEventListener("change", ({ target }) => {
  const { value } = target.form.elements;
  value.disabled = target.value === "all";
  value.placeholder = { urls: "/products/7", prefixes: "/products/", tags: "product-7", all: "" }[target.value];
});

poll();
