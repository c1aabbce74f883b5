// Writing a message: drafts, Enter, replies, attachments and @names.

const composer = document.getElementById("composer");
const { content: box, files: picker, reply_to: replyTo } = composer.elements;
const mentions = document.getElementById("mentions");
const isTouch = matchMedia("(pointer: coarse)").matches;
const draftKey = `draft:${composer.dataset.draft}`;
let attached = [];
let lost; // the last message whose answer never came

function fit() {
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

function keepDraft() {
  fit();
  box.value ? localStorage.setItem(draftKey, box.value) : localStorage.removeItem(draftKey);
}

box.value ||= localStorage.getItem(draftKey) ?? "";
fit();
if (!isTouch) box.focus();
box.addEventListener("input", () => {
  keepDraft();
  offerNames();
});

box.addEventListener("keydown", (event) => {
  // Safari ends a composition before it reports the Enter that ended it, and marks that key with 229.
  if (event.isComposing || event.keyCode === 229) return;
  if (mentions.childElementCount && steerNames(event.key)) return event.preventDefault();
  if (event.key === "Escape") setReply(null);
  if (event.key !== "Enter" || event.shiftKey || isTouch) return;
  event.preventDefault();
  composer.requestSubmit();
});

on("click", "[data-suggest]", (button) => {
  box.value = button.textContent;
  keepDraft();
  box.focus();
});

// The box empties at once. If the message does not arrive, all of it comes back.
on("htmx:config:request", "#composer", (_composer, event) => {
  if (!box.value.trim() && !attached.length) return event.preventDefault();
  // It may have arrived all the same. Sent again unchanged, it has the same key, and the server takes it once.
  const again = lost?.text === box.value && lost.files.length === attached.length && lost.files.every((file) => attached.includes(file));
  const key = again ? lost.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  lost = null;
  event.detail.ctx.request.headers["Idempotency-Key"] = key;
  event.detail.ctx.unsent = { text: box.value, files: attached, reply: replyTo.reply, key };
  fill({ text: "", files: [], reply: null });
  toBottom();
});
on("htmx:finally:request", "#composer", (_composer, event) => {
  const { response, unsent } = event.detail.ctx;
  if (response?.status !== 204) {
    lost = unsent;
    fill({ ...unsent, text: [unsent.text, box.value].filter(Boolean).join("\n"), files: [...unsent.files, ...attached] });
  }
  keepDraft();
});

function fill({ text, files, reply }) {
  box.value = text;
  fit();
  setFiles(files);
  setReply(reply);
  closeNames();
}

function setReply(reply) {
  const bar = document.getElementById("replying");
  Object.assign(replyTo, { reply, value: reply?.id ?? "" });
  bar.querySelector(".truncate").textContent = reply?.words ?? "";
  bar.hidden = !reply;
}
on("click", "[data-reply]", ({ dataset }) => {
  setReply(dataset.reply ? { id: dataset.reply, words: dataset.words } : null);
  box.focus();
});

function setFiles(files) {
  const transfer = new DataTransfer();
  const chips = files.map((file) => {
    const chip = document.getElementById("chip").content.firstElementChild.cloneNode(true);
    chip.querySelector(".truncate").textContent = file.name;
    chip.querySelector("button").onclick = () => setFiles(attached.filter((other) => other !== file));
    transfer.items.add(file);
    return chip;
  });
  attached = files;
  picker.files = transfer.files;
  document.getElementById("attached").replaceChildren(...chips);
}

function attach(files) {
  const all = [...attached, ...files];
  const fits = all.reduce((sum, file) => sum + file.size, 0) < composer.dataset.limit;
  if (!fits) toast(composer.dataset.tooLarge);
  setFiles(fits ? all : attached);
  box.focus();
}

on("click", "#attach", () => picker.click());
picker.addEventListener("change", () => attach(picker.files));
box.addEventListener("paste", (event) => {
  // Cells copied from a spreadsheet come both as text and as a picture, and the text is what is meant.
  const { files, types } = event.clipboardData;
  if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  attach(files);
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    composer.classList.toggle("dropping", type === "dragover");
    if (type === "drop") attach(event.dataTransfer.files);
  });
}

function typedName() {
  return box.value.slice(0, box.selectionStart).match(/(?<![\w.])[@＠]([^\s@＠]*)$/)?.[1];
}

function closeNames() {
  mentions.replaceChildren();
  box.removeAttribute("aria-activedescendant");
}

async function offerNames() {
  const typed = typedName();
  if (typed === undefined || !mentions.dataset.url) return closeNames();
  const response = await fetch(`${mentions.dataset.url}?${new URLSearchParams({ q: typed })}`).catch(() => null);
  const options = response?.ok && !response.redirected ? await response.text() : "";
  if (typed !== typedName()) return;
  mentions.innerHTML = options;
  mentions.childElementCount ? highlight(mentions.firstElementChild) : closeNames();
}

function highlight(option) {
  for (const each of mentions.children) each.setAttribute("aria-selected", each === option);
  box.setAttribute("aria-activedescendant", option.id);
}

function pickName(option) {
  const end = box.selectionStart;
  const typed = typedName();
  if (typed !== undefined) box.setRangeText(`${option.dataset.name} `, end - typed.length, end, "end");
  closeNames();
  keepDraft();
}

function steerNames(key) {
  const current = mentions.querySelector("[aria-selected=true]");
  if (key === "ArrowDown") highlight(current.nextElementSibling ?? mentions.firstElementChild);
  else if (key === "ArrowUp") highlight(current.previousElementSibling ?? mentions.lastElementChild);
  else if (key === "Enter" || key === "Tab") pickName(current);
  else if (key === "Escape") closeNames();
  else return false;
  return true;
}

on("mousedown", "#mentions [role=option]", (option, event) => {
  event.preventDefault();
  pickName(option);
});
box.addEventListener("blur", closeNames);
