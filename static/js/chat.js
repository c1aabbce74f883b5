// The transcript: it follows new words at the bottom, and keeps its stream alive.

const scroller = document.querySelector(".transcript");
const jump = document.getElementById("jump");
const feed = document.getElementById("feed");
const NEAR = 60;
let following = !location.hash.startsWith("#turn-");
let lastTop = 0;

function toBottom() {
  following = true;
  scroller.scrollTop = scroller.scrollHeight;
  jump.hidden = true;
}

scroller.addEventListener("scroll", () => {
  const away = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  // Content can grow between a scroll and its event, so only a move upwards lets go.
  if (scroller.scrollTop < lastTop && away > 2) following = false;
  else if (away < NEAR) following = true;
  lastTop = scroller.scrollTop;
  jump.hidden = following || away < NEAR;
});
const growth = new ResizeObserver(() => (following ? toBottom() : scroller.dispatchEvent(new Event("scroll"))));
growth.observe(scroller);
growth.observe(scroller.firstElementChild);
jump.addEventListener("click", toBottom);
on("click", ".turn summary", () => (following = false));

on("htmx:before:swap", "#older", () => {
  const below = scroller.scrollHeight - scroller.scrollTop;
  following = false;
  const firstDay = scroller.querySelector(".day");
  requestAnimationFrame(() => {
    if ([...scroller.querySelectorAll(".day")].some((day) => day !== firstDay && day.isEqualNode(firstDay))) firstDay.remove();
    scroller.scrollTop = scroller.scrollHeight - below;
  });
});

// Screen readers hear each finished reply, and not every word on its way.
on("settled", "#feed", (_feed, event) => {
  const last = [...document.querySelectorAll(`#turn-${event.detail.data} .outcome`)].at(-1);
  document.getElementById("announcer").textContent = last?.textContent ?? "";
  htmx.trigger(document.body, "inbox");
});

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

on("htmx:config:request", "#feed", (_feed, event) => {
  request = event.detail.ctx.request;
  claimStream();
});
on("htmx:sse:after:connection", "#feed", (_feed, event) => {
  connection = event.detail.connection;
  connection.config.reconnectDelay = request.headers["X-Poll"] === "1" ? POLL_MS : RECONNECT_MS;
  showConnected(true);
});
on("htmx:sse:error", "#feed", (_feed, event) => {
  if ([403, 404].includes(event.detail.status)) location.reload(); // the page will say why this chat is closed
  else showConnected(false);
});
// The extension reconnects a stream that it once had, but gives up on one that never opened.
on("htmx:finally:request", "#feed", () => {
  if (connection) return;
  showConnected(false);
  setTimeout(() => htmx.trigger(feed, "again"), POLL_MS);
});
