// Copy buttons. One with an empty data-copy copies the code block that it is in.
import { on } from "../lib/events.js";
import { messages } from "../lib/messages.js";
import { showToast } from "../lib/toast.js";

on("click", "[data-copy]", async (button) => {
  const text = button.dataset.copy || button.closest(".code").querySelector("pre").textContent;
  if (navigator.clipboard) await navigator.clipboard.writeText(text);
  else copyOverPlainHttp(text, button);
  showToast(messages.copied);
});

// Browsers offer navigator.clipboard only on HTTPS and localhost.
function copyOverPlainHttp(text, button) {
  const textarea = Object.assign(document.createElement("textarea"), { value: text, className: "sr-only" });
  button.after(textarea);
  textarea.select();
  document.execCommand("copy");
  textarea.remove();
  button.focus();
}
