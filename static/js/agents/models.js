// The list of the chosen provider's models. It fills in the model's field, which shows only for a name not in the list.
import { on } from "../lib/events.js";

const list = document.getElementById("model-list");
const { provider, model } = list.form.elements;

function show() {
  const known = document.getElementById(`models-${provider.value}`);
  const names = [...(known?.options ?? [])].map((option) => option.value);
  const standard = known?.dataset.default ? `${list.dataset.default} (${known.dataset.default})` : list.dataset.default;
  list.replaceChildren(new Option(standard, ""), ...names.map((name) => new Option(name, name)), new Option(list.dataset.other, ""));
  const index = ["", ...names].indexOf(model.value);
  list.selectedIndex = index < 0 || model.ariaInvalid ? list.length - 1 : index;
  list.parentElement.hidden = false;
  showField();
}

function showField() {
  model.closest(".field").hidden = list.selectedIndex < list.length - 1;
}

on("change", "#model-list", () => {
  model.value = list.value;
  showField();
});

on("change", "select[name=provider]", () => {
  model.value = "";
  show();
});

show();
addEventListener("pageshow", show); // after Back, the browser restores the fields only once the page has loaded
