// Keeps a page's stream of server-sent events connected.
//
// Over HTTP/1.1 a browser allows six connections to a site, across all its tabs. So only the most recently used tabs
// keep a stream open. The others poll: with X-Poll, the server closes the stream after its first batch.
import { on } from "./lib/events.js";

const MAX_STREAMING_TABS = 3;
const [POLL_MS, RECONNECT_MS] = [2000, 500];
const channel = new BroadcastChannel("streams");
const tabId = Math.random();
const newerTabs = new Set();
let request, connection;

function setPolling(polling) {
  if (!request || (request.headers["X-Poll"] === "1") === polling) return;
  request.headers["X-Poll"] = polling ? "1" : "0";
  connection?.reader?.cancel();
  connection?.delayCanceller?.();
}

function claimStream() {
  if (document.hidden) return setPolling(true);
  newerTabs.clear();
  channel.postMessage(tabId);
  setPolling(false);
}

channel.onmessage = ({ data }) => setPolling(newerTabs.add(data).size >= MAX_STREAMING_TABS || document.hidden);
addEventListener("focus", claimStream);
document.addEventListener("visibilitychange", claimStream);

function showConnected(connected) {
  document.getElementById("reconnecting").hidden = connected;
}

on("htmx:config:request", "[data-stream]", (_stream, event) => {
  request = event.detail.ctx.request;
  claimStream();
});
on("htmx:sse:after:connection", "[data-stream]", (_stream, event) => {
  connection = event.detail.connection;
  connection.config.reconnectDelay = request.headers["X-Poll"] === "1" ? POLL_MS : RECONNECT_MS;
  showConnected(true);
});
on("htmx:sse:error", "[data-stream]", (_stream, event) => {
  if ([401, 403, 404].includes(event.detail.status)) location.reload(); // the error page explains why access ended
  else showConnected(false);
});
// htmx's SSE extension reconnects a dropped stream, but does not retry one that never opened.
on("htmx:finally:request", "[data-stream]", (stream) => {
  if (connection) return;
  showConnected(false);
  setTimeout(() => htmx.trigger(stream, "reconnect"), POLL_MS);
});
on("closed", "[data-stream]", () => location.reload());
