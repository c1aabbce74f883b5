// The Inbox count in the sidebar, which the tab's title repeats.
import { on } from "../lib/events.js";

const baseTitle = document.title;

export function refreshInboxCount() {
  htmx.trigger(document.body, "inbox");
}

function showCountInTitle() {
  const count = document.getElementById("waiting")?.textContent;
  document.title = count ? `(${count}) ${baseTitle}` : baseTitle;
}

showCountInTitle();
on("htmx:after:swap", "#waiting", showCountInTitle);
// Making or answering a request for access changes the count.
on("htmx:after:request", "[data-sites], [data-request]", refreshInboxCount);
