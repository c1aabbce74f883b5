// Keeps the transcript scrolled to the newest text, until the reader scrolls up.
import { on } from "../lib/events.js";

const NEAR_BOTTOM_PX = 60;
const transcript = document.querySelector(".transcript");
const jumpButton = document.getElementById("jump");
let stickToBottom = !location.hash.startsWith("#turn-");
let lastScrollTop = 0;

export function scrollToBottom() {
  stickToBottom = true;
  transcript.scrollTop = transcript.scrollHeight;
  jumpButton.hidden = true;
}

transcript.addEventListener("scroll", () => {
  const distance = transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight;
  // Content can grow between a scroll and its event, so distance alone does not show that the reader scrolled up.
  if (transcript.scrollTop < lastScrollTop && distance > 2) stickToBottom = false;
  else if (distance < NEAR_BOTTOM_PX) stickToBottom = true;
  lastScrollTop = transcript.scrollTop;
  jumpButton.hidden = stickToBottom || distance < NEAR_BOTTOM_PX;
});
const observer = new ResizeObserver(() => (stickToBottom ? scrollToBottom() : transcript.dispatchEvent(new Event("scroll"))));
observer.observe(transcript);
observer.observe(transcript.firstElementChild);
jumpButton.addEventListener("click", scrollToBottom);
on("click", ".turn summary", () => (stickToBottom = false)); // or what was just expanded would scroll out of view

// Older messages are inserted above. Keep the reader's position, and remove a date heading that now appears twice.
on("htmx:before:swap", "#older", () => {
  const offsetFromEnd = transcript.scrollHeight - transcript.scrollTop;
  stickToBottom = false;
  const firstDay = transcript.querySelector(".day");
  requestAnimationFrame(() => {
    if ([...transcript.querySelectorAll(".day")].some((day) => day !== firstDay && day.isEqualNode(firstDay))) firstDay.remove();
    transcript.scrollTop = transcript.scrollHeight - offsetFromEnd;
  });
});
