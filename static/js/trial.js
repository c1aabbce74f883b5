// The entry point for the pane in which an agent's draft is tried.
import { scrollToBottom } from "./chat/scroll.js";
import { isComposing, on } from "./lib/events.js";
import { messages } from "./lib/messages.js";
import { showToast } from "./lib/toast.js";

const pane = document.getElementById("trial");
const form = document.getElementById("trial-form");
const textarea = form.elements.content;
const suggestions = document.getElementById("agent-form").elements.suggestions;
const ended = document.getElementById("trial-ended");
const isTouch = matchMedia("(pointer: coarse)").matches;

function showSuggestions() {
  const questions = suggestions.value.split("\n").filter((line) => line.trim());
  document.getElementById("trial-suggestions").replaceChildren(
    ...questions.map((textContent) => Object.assign(document.createElement("button"), { type: "button", className: "button small", textContent })),
  );
}

suggestions.addEventListener("input", showSuggestions);
addEventListener("pageshow", showSuggestions);

on("click", "#trial-shortcut", () => {
  pane.scrollIntoView();
  textarea.focus();
});

on("click", "#trial-suggestions button", (button) => {
  textarea.value = button.textContent;
  textarea.focus();
});

textarea.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || isTouch || isComposing(event)) return;
  event.preventDefault();
  form.requestSubmit();
});

on("htmx:config:request", "#trial-form", (_form, event) => (event.detail.ctx.message = textarea.value));

// The message leaves the box only once it is accepted. What was typed meanwhile stays.
on("htmx:finally:request", "#trial-form", (_form, event) => {
  const { response, hx, message } = event.detail.ctx;
  if (response?.status !== 200 || hx.redirect) return;
  if (textarea.value.startsWith(message)) textarea.value = textarea.value.slice(message.length);
  scrollToBottom();
});

// The next message then begins a new trial.
function disconnect(text = "") {
  htmx.swap({ target: "#trial-stream", sourceElement: pane, text, swap: "innerHTML" });
  form.elements.trial.value = "";
}

// This happens ahead of the deletion, which the stream would otherwise announce.
on("htmx:before:request", "#trial-reset", () => {
  disconnect();
  document.getElementById("turns").replaceChildren();
});

// Following a link in this tab would lose the unsaved form.
on("click", "#trial a[href]:not([href^='#'], [download])", (link) => (link.target = "_blank"));

// When access ends, other pages reload or lead to the sign-in page. Here that would lose the form too.
pane.addEventListener("htmx:sse:error", (event) => {
  if (![401, 403, 404].includes(event.detail.status)) return;
  event.stopPropagation();
  disconnect(ended.innerHTML);
});
pane.addEventListener("htmx:after:request", (event) => {
  if (!event.detail.ctx.hx.redirect?.startsWith(pane.dataset.signIn)) return;
  event.preventDefault();
  showToast(messages.signedOut);
});
