// The transcript: it follows new words at the bottom.

const scroller = document.querySelector(".transcript");
const jump = document.getElementById("jump");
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
