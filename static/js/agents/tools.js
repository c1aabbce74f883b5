// A capability shows the state of its single tools, and changes them only when it is clicked.
import { on } from "../lib/events.js";

const tools = [...document.querySelectorAll("[data-tool]")].map((row) => ({
  name: row.dataset.tool,
  label: row.getAttribute("aria-label"),
  use: row.querySelector("[name=tools]"),
  ask: row.querySelector("[name=ask_first]"),
  alwaysAsks: "alwaysAsks" in row.dataset,
}));

function toolsOf(capability) {
  const names = new Set(capability.dataset.capability.split(" "));
  return tools.filter((tool) => names.has(tool.name));
}

function setUse(tool, checked) {
  tool.use.checked = checked;
  if (!checked) setAsk(tool, false);
}

function setAsk(tool, checked) {
  if (tool.ask) tool.ask.checked = checked;
}

function showCount(checkbox, count, total) {
  checkbox.checked = count > 0 && count === total;
  checkbox.indeterminate = count > 0 && count < total;
}

function showLabels(note, listed) {
  note.hidden = !listed.length;
  note.firstElementChild.textContent = listed.map((tool) => tool.label).join(" · ");
}

function show() {
  const others = new Set(tools.filter((tool) => tool.use.checked));
  for (const capability of document.querySelectorAll("[data-capability]")) {
    const own = toolsOf(capability);
    const used = own.filter((tool) => others.delete(tool));
    const ask = capability.querySelector("[data-ask]");
    showCount(capability.querySelector("[data-use]"), used.length, own.length);
    showCount(ask, used.filter((tool) => tool.alwaysAsks || tool.ask.checked).length, used.length);
    ask.disabled = used.length > 0 && used.every((tool) => tool.alwaysAsks);
    showLabels(capability.querySelector("[data-some]"), used.length < own.length ? used : []);
  }
  showLabels(document.getElementById("other-tools"), [...others]);
}

on("change", "[data-capability] [data-use]", (checkbox) => {
  const own = toolsOf(checkbox.closest("[data-capability]"));
  // If any of its tools was set to ask first, those that join do so too.
  const asks = own.some((tool) => tool.use.checked && tool.ask?.checked);
  for (const tool of own.filter((each) => each.use.checked !== checkbox.checked)) {
    if (asks) setAsk(tool, true);
    setUse(tool, checkbox.checked);
  }
  show();
});

on("change", "[data-capability] [data-ask]", (checkbox) => {
  const own = toolsOf(checkbox.closest("[data-capability]"));
  if (!own.some((tool) => tool.use.checked)) own.forEach((tool) => setUse(tool, true));
  own.forEach((tool) => setAsk(tool, checkbox.checked && tool.use.checked));
  show();
});

on("change", "[data-tool] input", (checkbox) => {
  const tool = tools.find((each) => each.use === checkbox || each.ask === checkbox);
  if (checkbox === tool.use || checkbox.checked) setUse(tool, checkbox.checked);
  show();
});

show();
addEventListener("pageshow", show); // after Back, the browser restores the boxes only once the page has loaded
