// Shortcuts in the agent form, which also works without them.
import { on } from "./lib/events.js";

on("change", "select[name=provider]", (select) => {
  const model = select.form.elements.model;
  model.setAttribute("list", `models-${select.value}`);
  model.value = "";
});

on("toggle", "[data-schedule=new]", (details) => {
  if (details.open) details.querySelector("[data-kept]").checked = true;
}, true);

on("change", "[data-tool] input", (checkbox) => {
  const [tool, askFirst] = checkbox.closest("[data-tool]").querySelectorAll("input");
  if (checkbox === askFirst && checkbox.checked) tool.checked = true;
  if (checkbox === tool && !checkbox.checked && askFirst) askFirst.checked = false;
});
