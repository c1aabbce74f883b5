// The schedule picker. Its choices write the cron field, which is all that the server reads.
import { on } from "./lib/events.js";

function chosenCron(picker) {
  const value = (name) => picker.querySelector(`[data-choice=${name}]`).value;
  const [hour, minute] = (value("time") || "08:00").split(":").map(Number);
  const weekdays = [...picker.querySelectorAll("[data-choice=weekday]:checked")].map((checkbox) => checkbox.value);
  const minutes = Number(value("minutes"));
  const hours = minutes === 60 ? "*" : `*/${minutes / 60}`;
  return {
    weekdays: `0 ${minute} ${hour} * * MON-FRI`,
    daily: `0 ${minute} ${hour} * * *`,
    weekly: `0 ${minute} ${hour} * * ${weekdays.join(",")}`,
    monthly: `0 ${minute} ${hour} ${value("day")} * *`,
    interval: minutes < 60 ? `0 */${minutes} * * * *` : `0 0 ${hours} * * *`,
  }[value("repeat")];
}

function isChanged(control) {
  if (control.options) return !control.selectedOptions[0].defaultSelected;
  return control.type === "checkbox" ? control.checked !== control.defaultChecked : control.value !== control.defaultValue;
}

function applyChoices(picker) {
  const repeat = picker.querySelector("[data-choice=repeat]").value;
  for (const part of picker.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(repeat);
  const field = picker.querySelector("[data-cron]");
  field.value = chosenCron(picker) ?? field.value;
}

// After Back, the browser restores the choices without an input event.
function applyRestoredChoices() {
  for (const picker of document.querySelectorAll("[data-picker]")) {
    if (![...picker.querySelectorAll("[data-choice]")].some(isChanged)) continue;
    applyChoices(picker);
    htmx.trigger(picker, "input");
  }
}

on("input", "[data-picker] [data-choice]", (control) => {
  const picker = control.closest("[data-picker]");
  if (!picker.querySelector("[data-choice=weekday]:checked")) control.checked = true; // at least one weekday must stay checked
  applyChoices(picker);
});

addEventListener("pageshow", () => setTimeout(applyRestoredChoices));
