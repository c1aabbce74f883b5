// The composer's text area. It grows with its text, which is saved as a draft for each user and chat.
import { on } from "../lib/events.js";

export const form = document.getElementById("composer");
export const textarea = form.elements.content;
const storageKey = `draft:${form.dataset.draft}`;

export function resizeTextarea() {
  textarea.style.height = "auto";
  textarea.style.height = `${textarea.scrollHeight}px`;
}

export function saveDraft() {
  resizeTextarea();
  textarea.value ? localStorage.setItem(storageKey, textarea.value) : localStorage.removeItem(storageKey);
}

textarea.value ||= localStorage.getItem(storageKey) ?? "";
resizeTextarea();
textarea.addEventListener("input", saveDraft);

on("click", "[data-suggest]", (button) => {
  textarea.value = button.textContent;
  saveDraft();
  textarea.focus();
});
