// Keeps a page's live stream going.
//
// A browser has six connections to a site, across all its tabs. The tabs that were used last hold a stream each;
// the others ask for what is new and hang up.
const STREAMS = 3;
const [POLL_MS, RECONNECT_MS] = [2000, 500];
const tabs = new BroadcastChannel("streams");
const thisTab = Math.random();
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
  tabs.postMessage(thisTab);
  setPolling(false);
}

tabs.onmessage = ({ data }) => setPolling(newerTabs.add(data).size >= STREAMS || document.hidden);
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
  if ([401, 403, 404].includes(event.detail.status)) location.reload(); // the page will say why it is closed
  else showConnected(false);
});
// The extension reconnects a stream that it once had, but gives up on one that never opened.
on("htmx:finally:request", "[data-stream]", (stream) => {
  if (connection) return;
  showConnected(false);
  setTimeout(() => htmx.trigger(stream, "again"), POLL_MS);
});
on("closed", "[data-stream]", () => location.reload());
