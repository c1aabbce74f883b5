// Autocomplete for @mentions of agents.
import { on } from "../lib/events.js";
import { saveDraft, textarea } from "./draft.js";

const listbox = document.getElementById("mentions");

// The text between an @ and the caret, or undefined if the caret is not in a mention.
function currentQuery() {
  return textarea.value.slice(0, textarea.selectionStart).match(/(?<![\w.])[@＠]([^\s@＠]*)$/)?.[1];
}

export function closeMentions() {
  listbox.replaceChildren();
  textarea.removeAttribute("aria-activedescendant");
}

async function suggestMentions() {
  const query = currentQuery();
  if (query === undefined || !listbox.dataset.url) return closeMentions();
  const response = await fetch(`${listbox.dataset.url}?${new URLSearchParams({ q: query })}`).catch(() => null);
  const options = response?.ok && !response.redirected ? await response.text() : "";
  if (query !== currentQuery()) return; // the user kept typing, so this response is out of date
  listbox.innerHTML = options;
  listbox.childElementCount ? highlight(listbox.firstElementChild) : closeMentions();
}

function highlight(option) {
  for (const each of listbox.children) each.setAttribute("aria-selected", each === option);
  textarea.setAttribute("aria-activedescendant", option.id);
}

function insertMention(option) {
  const end = textarea.selectionStart;
  const query = currentQuery();
  if (query !== undefined) textarea.setRangeText(`${option.dataset.name} `, end - query.length, end, "end");
  closeMentions();
  saveDraft();
}

// Returns whether the list of suggestions used the key.
export function handleMentionKey(key) {
  if (!listbox.childElementCount) return false;
  const current = listbox.querySelector("[aria-selected=true]");
  if (key === "ArrowDown") highlight(current.nextElementSibling ?? listbox.firstElementChild);
  else if (key === "ArrowUp") highlight(current.previousElementSibling ?? listbox.lastElementChild);
  else if (key === "Enter" || key === "Tab") insertMention(current);
  else if (key === "Escape") closeMentions();
  else return false;
  return true;
}

textarea.addEventListener("input", suggestMentions);
textarea.addEventListener("blur", closeMentions);
// A click would come too late: the text area loses focus first, which closes the list.
on("mousedown", "#mentions [role=option]", (option, event) => {
  event.preventDefault();
  insertMention(option);
});
