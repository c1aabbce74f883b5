// Forms that the browser submits itself, without htmx.
import { loadDraft, storeDraft } from "../lib/drafts.js";
import { showToast } from "../lib/toast.js";
import { on } from "../lib/events.js";

const BUSY_TIMEOUT_MS = 15000; // a form that starts a download never leaves the page, so its button must recover

// Says at once what the server would say only after the whole upload.
on("submit", "form[data-max-bytes]", (form, event) => {
  const files = [...form.querySelectorAll("input[type=file]")].flatMap((input) => [...input.files]);
  if (files.reduce((sum, file) => sum + file.size, 0) < form.dataset.maxBytes) return;
  event.preventDefault();
  form.querySelectorAll("input[type=file]").forEach((input) => (input.value = ""));
  showToast(form.dataset.tooLarge);
});

// A text area with data-keep holds its text when the person leaves the page, until it is sent.
function restoreKept() {
  for (const area of document.querySelectorAll("textarea[data-keep]")) {
    area.value ||= loadDraft(area.dataset.keep).text;
    storeDraft(area.dataset.keep, { text: area.value });
  }
}

on("input", "textarea[data-keep]", (area) => storeDraft(area.dataset.keep, { text: area.value }));
on("submit", "form:has(textarea[data-keep])", (form) => storeDraft(form.querySelector("[data-keep]").dataset.keep, {}));
document.addEventListener("htmx:after:swap", restoreKept);
restoreKept();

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
