// The entry point for a chat's composer: sends the message, and restores it if sending fails.
import { refreshPage } from "./app/live.js";
import { getAttachments, setAttachments } from "./chat/attachments.js";
import { form, getUnconfirmed, resizeTextarea, saveDraft, setUnconfirmed, textarea } from "./chat/draft.js";
import { closeMentions, handleMentionKey } from "./chat/mentions.js";
import { getReplyTo, setReplyTo } from "./chat/reply.js";
import { scrollToBottom } from "./chat/scroll.js";
import { storeDraft } from "./lib/drafts.js";
import { isComposing, on } from "./lib/events.js";

const isTouch = matchMedia("(pointer: coarse)").matches;
let failedMessage = getUnconfirmed() && { ...getUnconfirmed(), files: [] };

function readMessage() {
  return { text: textarea.value, files: getAttachments(), replyTo: getReplyTo() };
}

function showMessage({ text, files, replyTo }) {
  textarea.value = text;
  resizeTextarea();
  setAttachments(files);
  setReplyTo(replyTo);
  closeMentions();
}

// A request that failed may still have reached the server. An unchanged retry reuses its key, so it is stored once.
function idempotencyKey({ text, files }) {
  const isRetry = getUnconfirmed() && failedMessage?.text === text
    && failedMessage.files.length === files.length
    && failedMessage.files.every((file) => files.includes(file));
  return isRetry ? failedMessage.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
}

// The first message creates a personal chat. The page takes its address, title and draft without loading again.
function becomeSavedChat() {
  history.replaceState(history.state, "", form.dataset.savedUrl);
  storeDraft(form.dataset.draft, {});
  form.dataset.draft = form.dataset.savedDraft;
  delete form.dataset.savedUrl;
  refreshPage();
}

if (!isTouch) textarea.focus();

textarea.addEventListener("keydown", (event) => {
  if (isComposing(event)) return;
  if (handleMentionKey(event.key)) return event.preventDefault();
  if (event.key === "Escape") setReplyTo(null);
  if (event.key !== "Enter" || event.shiftKey || isTouch) return;
  event.preventDefault();
  form.requestSubmit();
});

// The composer is cleared without waiting for the response, so the user can start on the next message.
on("htmx:config:request", "#composer", (_form, event) => {
  const message = readMessage();
  if (!message.text.trim() && !message.files.length) return event.preventDefault();
  const key = idempotencyKey(message);
  failedMessage = null;
  event.detail.ctx.request.headers["Idempotency-Key"] = key;
  event.detail.ctx.message = { ...message, key };
  showMessage({ text: "", files: [], replyTo: null });
  setUnconfirmed({ text: message.text, key });
  saveDraft(message.text);
  scrollToBottom();
});

on("htmx:finally:request", "#composer", (_form, event) => {
  const { response, message } = event.detail.ctx;
  if (response?.status !== 204) {
    failedMessage = message;
    const typedSince = readMessage();
    showMessage({
      ...message,
      text: [message.text, typedSince.text].filter(Boolean).join("\n"),
      files: [...message.files, ...typedSince.files],
    });
  }
  if (response?.status === 204 && form.dataset.savedUrl) becomeSavedChat();
  setUnconfirmed(response?.status === 204 ? undefined : { text: message.text, key: message.key });
  saveDraft();
});
