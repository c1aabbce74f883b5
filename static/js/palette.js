// The command palette (Ctrl+K): type a name, choose with the arrow keys, and open it with Enter.
import { isComposing, on } from "./lib/events.js";
import { messages } from "./lib/messages.js";

const palette = document.getElementById("palette");
const input = palette.querySelector("input");
const list = palette.querySelector("[role=listbox]");
const errorText = palette.querySelector("[role=alert]");
const selected = () => list.querySelector("[aria-selected=true]");
let loading, controller;

function select(option) {
  selected()?.setAttribute("aria-selected", "false");
  input.setAttribute("aria-activedescendant", option?.id ?? "");
  option?.setAttribute("aria-selected", "true");
  option?.scrollIntoView({ block: "nearest" });
}

async function load() {
  controller?.abort();
  const { signal } = (controller = new AbortController());
  let options = "";
  try {
    const response = await fetch(`${palette.dataset.url}?${new URLSearchParams({ q: input.value })}`, { signal });
    if (response.ok && !response.redirected) options = await response.text();
    errorText.textContent = options ? "" : messages.failed;
  } catch {
    if (signal.aborted) return;
    errorText.textContent = messages.offline;
  }
  list.innerHTML = options;
  select(list.firstElementChild);
}

function open() {
  input.value = "";
  palette.showModal();
  loading = load();
}

on("click", "[data-open=palette]", open);
input.addEventListener("input", () => (loading = load()));
palette.addEventListener("click", (event) => {
  if (event.target === palette || event.target.closest("a")) palette.close();
});

document.addEventListener("keydown", (event) => {
  // On a non-Latin layout, such as Russian, the K key types another letter, so match its position.
  const isK = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() === "k" : event.code === "KeyK";
  if (!isK || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey) return;
  event.preventDefault();
  palette.open ? palette.close() : open();
});

input.addEventListener("keydown", async (event) => {
  if (isComposing(event) || !["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
  event.preventDefault();
  await loading; // a fast typist must not act on the options for an earlier query
  if (event.key === "Enter") selected()?.click();
  else if (event.key === "ArrowDown") select(selected()?.nextElementSibling ?? list.firstElementChild);
  else select(selected()?.previousElementSibling ?? list.lastElementChild);
});
