// Shortcuts in the agent form, which also works without them.
import { on } from "./lib/events.js";

on("change", "select[name=provider]", (select) => {
  const model = select.form.elements.model;
  model.setAttribute("list", `models-${select.value}`);
  model.value = "";
});

// Filling in the new schedule shows that it is wanted. Looking at it does not.
on("change", "[data-schedule=new] :is(input, select, textarea):not([data-kept])", (control) => {
  control.closest("[data-schedule]").querySelector("[data-kept]").checked = true;
});

on("change", "[data-tool] input", (checkbox) => {
  const [tool, askFirst] = checkbox.closest("[data-tool]").querySelectorAll("input");
  if (checkbox === askFirst && checkbox.checked) tool.checked = true;
  if (checkbox === tool && !checkbox.checked && askFirst) askFirst.checked = false;
});
