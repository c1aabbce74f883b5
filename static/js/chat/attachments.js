// Files attached to the message, by the file picker, by pasting or by drag and drop.
import { on } from "../lib/events.js";
import { showToast } from "../lib/toast.js";
import { form, textarea } from "./draft.js";

const fileInput = form.elements.files;
let attachments = [];

export function getAttachments() {
  return attachments;
}

export function setAttachments(files) {
  const transfer = new DataTransfer(); // the only way to build the FileList that the input needs
  const chips = files.map((file) => {
    const chip = document.getElementById("chip").content.firstElementChild.cloneNode(true);
    chip.querySelector(".truncate").textContent = file.name;
    chip.querySelector("button").onclick = () => setAttachments(attachments.filter((other) => other !== file));
    transfer.items.add(file);
    return chip;
  });
  attachments = files;
  fileInput.files = transfer.files;
  document.getElementById("attached").replaceChildren(...chips);
}

function attach(files) {
  const all = [...attachments, ...files];
  const isWithinLimit = all.reduce((sum, file) => sum + file.size, 0) < form.dataset.limit;
  if (!isWithinLimit) showToast(form.dataset.tooLarge);
  setAttachments(isWithinLimit ? all : attachments);
  textarea.focus();
}

on("click", "#attach", () => fileInput.click());
fileInput.addEventListener("change", () => attach(fileInput.files));
textarea.addEventListener("paste", (event) => {
  // Cells copied from a spreadsheet arrive both as text and as an image, and the user wants the text.
  const { files, types } = event.clipboardData;
  if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  attach(files);
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", type === "dragover");
    if (type === "drop") attach(event.dataTransfer.files);
  });
}
