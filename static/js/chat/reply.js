// The earlier answer that the message replies to: { id, label }, or null.
import { on } from "../lib/events.js";
import { form, textarea } from "./draft.js";

let replyTo = null;

export function getReplyTo() {
  return replyTo;
}

export function setReplyTo(answer) {
  const bar = document.getElementById("replying");
  replyTo = answer;
  form.elements.reply_to.value = answer?.id ?? "";
  bar.querySelector(".truncate").textContent = answer?.label ?? "";
  bar.hidden = !answer;
}

// The cancel button has an empty data-reply.
on("click", "[data-reply]", ({ dataset }) => {
  setReplyTo(dataset.reply ? { id: dataset.reply, label: dataset.replyLabel } : null);
  textarea.focus();
});
