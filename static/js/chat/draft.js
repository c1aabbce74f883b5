// The composer's text area. It grows with its text, which is saved as a draft for each user and chat.
import { loadDraft, storeDraft } from "../lib/drafts.js";
import { on } from "../lib/events.js";

export const form = document.getElementById("composer");
export const textarea = form.elements.content;
const planFirst = form.elements.plan_first;
const kept = loadDraft(form.dataset.draft);

// The last message that may or may not have reached the server: { text, key }. It outlasts a reload.
let unconfirmed = kept.unconfirmed;

export function getUnconfirmed() {
  return unconfirmed;
}

export function setUnconfirmed(message) {
  unconfirmed = message;
}

export function resizeTextarea() {
  textarea.style.height = "auto";
  textarea.style.height = `${textarea.scrollHeight}px`;
}

// `text` is for a message on its way, which has already left the text area.
export function saveDraft(text = textarea.value) {
  resizeTextarea();
  storeDraft(form.dataset.draft, { text, planFirst: planFirst.checked && !planFirst.disabled, unconfirmed });
}

textarea.value ||= kept.text;
planFirst.checked ||= Boolean(kept.planFirst);
resizeTextarea();
textarea.addEventListener("input", () => {
  if (!textarea.value) unconfirmed = undefined; // the same words, typed anew, are a new message
  saveDraft();
});
planFirst.addEventListener("change", () => saveDraft());

on("click", "[data-suggest]", (button) => {
  textarea.value = button.textContent;
  saveDraft();
  textarea.focus();
});
