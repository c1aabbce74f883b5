// Keeps an open page current. It asks the server for a short revision, and when that has changed, or a region's own
// interval is up, it fetches the page again and morphs each element that has data-live.
import { messages } from "../lib/messages.js";
import { on } from "../lib/events.js";

const CHECK_SECONDS = { visible: 10, hidden: 30 }; // a hidden tab still shows the Inbox's count in its title
const TIMEOUT_MS = 10000;
let baseTitle = document.title;
const sidebar = document.querySelector("[data-revision]");
let revision = sidebar?.dataset.revision;
let timer;
let latestRun = 0;

function showCountInTitle() {
  const count = document.getElementById("waiting")?.textContent;
  document.title = count ? `(${count}) ${baseTitle}` : baseTitle;
}

function showStale(reason) {
  document.getElementById("stale").textContent = reason;
}

function ownIntervals() {
  return [...document.querySelectorAll("[data-live]")].map((region) => Number(region.dataset.live)).filter(Boolean);
}

function isBeingEdited(region) {
  return [...region.querySelectorAll("input:not([type=hidden]), textarea, select")].some((field) => {
    if (field.options) return field === document.activeElement;
    return field.value !== field.defaultValue || field.checked !== field.defaultChecked;
  });
}

async function get(url) {
  const options = { headers: { Accept: "text/html", "X-Refresh": "1" }, signal: AbortSignal.timeout(TIMEOUT_MS) };
  const response = await fetch(url, options);
  if (response.status >= 500) throw new Error(response.statusText);
  return { response, text: await response.text() };
}

async function morphRegions(page) {
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (!fresh) continue;
    if (fresh.dataset.reloadOn !== region.dataset.reloadOn) return location.reload();
    if ("reloadOn" in region.dataset || isBeingEdited(region)) continue;
    fresh.prepend(...[...region.querySelectorAll(":scope > .flashes")].map((flash) => flash.cloneNode(true)));
    await htmx.swap({ target: region, sourceElement: region, text: fresh.outerHTML, swap: "outerMorph" });
  }
  baseTitle = page.title;
  showCountInTitle();
}

// Returns why the page cannot be kept current, or "" if it is.
async function update(isForced, isLatest) {
  let newRevision = revision;
  if (sidebar) {
    const { response, text } = await get(sidebar.dataset.revisionUrl);
    if (response.redirected) return messages.signedOut;
    if (!response.ok) return messages.stale;
    newRevision = text;
  }
  const hasChanged = newRevision !== revision;
  if (!hasChanged && !isForced && (document.hidden || !ownIntervals().length)) return "";
  if (!("posted" in document.body.dataset)) {
    const { response, text } = await get(location.href);
    const page = new DOMParser().parseFromString(text, "text/html");
    if (!response.ok) return page.querySelector("[data-problem]")?.textContent || messages.stale;
    if (!isLatest()) return "";
    await morphRegions(page);
  }
  revision = newRevision;
  if (hasChanged) htmx.trigger(document.body, "page-changed"); // for parts that load by themselves
  return "";
}

async function check(isForced = false) {
  clearTimeout(timer);
  const run = ++latestRun;
  const isLatest = () => run === latestRun;
  const reason = await update(isForced, isLatest).catch(() => messages.stale);
  if (!isLatest()) return;
  showStale(reason);
  schedule();
}

function schedule() {
  const seconds = document.hidden ? CHECK_SECONDS.hidden : Math.min(CHECK_SECONDS.visible, ...ownIntervals());
  timer = setTimeout(check, seconds * 1000);
}

// For a script that knows of a change, such as the end of a task.
export function refreshPage() {
  if (sidebar) check(ownIntervals().length > 0);
}

if (sidebar) {
  showCountInTitle();
  schedule();
  document.addEventListener("visibilitychange", () => document.hidden || check());
  addEventListener("pageshow", (event) => event.persisted && check());
  // Making or answering a request for access changes the Inbox.
  on("htmx:after:request", "[data-sites], [data-request]", refreshPage);
}
