// Forms that the browser submits itself, without htmx.
import { on } from "../lib/events.js";

const BUSY_TIMEOUT_MS = 15000; // a form that starts a download never leaves the page, so its button must recover

// Marks the submit button as busy, and ignores a second submit meanwhile.
on("submit", "form[method=post]", (form, event) => {
  if (event.defaultPrevented) return;
  if (form.querySelector("[aria-busy]")) return event.preventDefault();
  event.submitter?.setAttribute("aria-busy", "true");
  setTimeout(() => event.submitter?.removeAttribute("aria-busy"), BUSY_TIMEOUT_MS);
});
// The Back button can restore a page as it was left, with its button still busy.
addEventListener("pageshow", () => {
  document.querySelectorAll("button[aria-busy]").forEach((button) => button.removeAttribute("aria-busy"));
});

on("change", "[data-autosubmit]", (control) => control.form.requestSubmit());

document.querySelector("[aria-invalid=true]")?.focus();
