// Modal dialogs, including the confirmation for data-confirm and hx-confirm.
import { on } from "../lib/events.js";
import { messages } from "../lib/messages.js";

function askToConfirm(question, source) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = source.dataset.confirmLabel || messages.yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

on("click", "button[data-confirm]", async (button, event) => {
  // data-confirm-if names a field: while that is empty, the button does nothing that needs a warning.
  if (button.form.elements[button.dataset.confirmIf]?.value === "") return;
  event.preventDefault();
  if (await askToConfirm(button.dataset.confirm, button)) button.form.requestSubmit(button);
});

on("htmx:confirm", "*", async (source, event) => {
  event.preventDefault();
  const { ctx, issueRequest, dropRequest } = event.detail;
  (await askToConfirm(ctx.confirm, source)) ? issueRequest() : dropRequest();
});

on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
