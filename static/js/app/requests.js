// The CSRF header and error handling for every htmx request.
import { messages } from "../lib/messages.js";
import { showToast } from "../lib/toast.js";

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  ctx.request.headers["X-CSRFToken"] = document.body.dataset.csrf;
});

// An error response is a whole page, which must not be swapped into this one. Its message becomes a toast,
// unless the element has data-quiet, as those that load in the background do.
document.addEventListener("htmx:after:request", (event) => {
  const { response, text, hx, sourceElement } = event.detail.ctx;
  if (response.status < 400 || response.status === 422 || hx.redirect) return;
  const problem = new DOMParser().parseFromString(text, "text/html").querySelector("[data-problem]");
  event.preventDefault();
  if (!sourceElement.matches("[data-quiet]")) showToast(problem?.textContent || messages.failed);
});

document.addEventListener("htmx:error", ({ detail: { ctx } }) => {
  const isUserAction = ctx?.request.method !== "GET" || ctx.sourceEvent?.isTrusted; // a failed poll needs no toast
  if (ctx && isUserAction) showToast(messages.offline);
});
