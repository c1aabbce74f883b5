// Copy buttons. One with an empty data-copy copies the code block that it is in. With data-copy-html, the element
// that this selector names is copied too, for programs that paste formatted text.
import { on } from "../lib/events.js";
import { messages } from "../lib/messages.js";
import { portableHtml } from "../lib/portable_html.js";
import { showToast } from "../lib/toast.js";

on("click", "[data-copy]", async (button) => {
  const contents = { "text/plain": button.dataset.copy || button.closest(".code").querySelector("pre").textContent };
  const formatted = button.dataset.copyHtml && document.querySelector(button.dataset.copyHtml);
  if (formatted) contents["text/html"] = portableHtml(formatted);
  const isCopied = await copy(contents).then(() => true, () => copyWithCommand(contents, button));
  showToast(isCopied ? messages.copied : messages.failed);
});

async function copy(contents) {
  const blobs = Object.entries(contents).map(([type, text]) => [type, new Blob([text], { type })]);
  await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
}

// Browsers offer navigator.clipboard only on HTTPS and localhost. Safari runs the command only if text is selected.
function copyWithCommand(contents, button) {
  const textarea = Object.assign(document.createElement("textarea"), { value: contents["text/plain"], className: "sr-only" });
  textarea.addEventListener("copy", (event) => {
    for (const [type, text] of Object.entries(contents)) event.clipboardData.setData(type, text);
    event.preventDefault();
  });
  button.after(textarea);
  textarea.select();
  const isCopied = document.execCommand("copy");
  textarea.remove();
  button.focus();
  return isCopied;
}
