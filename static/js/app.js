// What every page shares. Listeners sit on the document, so they also serve what htmx swaps in.

function on(type, selector, handle, options) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  }, options);
}

let toastTimer;
function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), 4000);
}

const words = document.body.dataset;

// The server formats times, and learns the zone from this cookie.
document.cookie = `zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;

function confirmed(question, source) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = source.dataset.confirmLabel || words.yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

on("click", "button[data-confirm]", async (button, event) => {
  event.preventDefault();
  if (await confirmed(button.dataset.confirm, button)) button.form.requestSubmit(button);
});

on("htmx:confirm", "*", async (source, event) => {
  event.preventDefault();
  const { ctx, issueRequest, dropRequest } = event.detail;
  (await confirmed(ctx.confirm, source)) ? issueRequest() : dropRequest();
});

// A plain form shows that it is on its way, and is sent only once.
on("submit", "form[method=post]", (form, event) => {
  if (event.defaultPrevented) return;
  if (form.querySelector("[aria-busy]")) return event.preventDefault();
  event.submitter?.setAttribute("aria-busy", "true");
  setTimeout(() => event.submitter?.removeAttribute("aria-busy"), 15000); // a download never leaves the page
});
addEventListener("pageshow", () => {
  document.querySelectorAll("button[aria-busy]").forEach((button) => button.removeAttribute("aria-busy"));
});

on("click", "[data-sign-out]", () => localStorage.clear()); // unsent drafts are not for the next person
on("change", "[data-autosubmit]", (control) => control.form.requestSubmit());
on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());

on("click", "[data-copy]", async (button) => {
  const text = button.dataset.copy || button.closest(".code").querySelector("pre").textContent;
  if (navigator.clipboard) await navigator.clipboard.writeText(text);
  else copyOverPlainHttp(text, button);
  toast(words.copied);
});

function copyOverPlainHttp(text, button) {
  const box = Object.assign(document.createElement("textarea"), { value: text, className: "sr-only" });
  button.after(box);
  box.select();
  document.execCommand("copy");
  box.remove();
  button.focus();
}

function closeMenus(keep) {
  document.querySelectorAll(".menu[open]").forEach((menu) => (menu.open = menu.contains(keep)));
}
document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  event.target.closest?.(".menu[open]")?.querySelector("summary").focus();
  closeMenus(null);
});

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  ctx.request.headers["X-CSRFToken"] = words.csrf;
});

// A whole error page must not land inside a part of this one: its message becomes a toast.
document.addEventListener("htmx:after:request", (event) => {
  const { response, text, hx, sourceElement } = event.detail.ctx;
  if (response.status < 400 || response.status === 422 || hx.redirect) return;
  const problem = new DOMParser().parseFromString(text, "text/html").querySelector("[data-problem]");
  event.preventDefault();
  if (!sourceElement.matches("[data-quiet]")) toast(problem?.textContent || words.failed);
});
document.addEventListener("htmx:error", ({ detail: { ctx } }) => {
  const someoneWaits = ctx?.request.method !== "GET" || ctx.sourceEvent?.isTrusted; // and not just a poll
  if (ctx && someoneWaits) toast(words.offline);
});

// What waits in the Inbox also shows in the tab's title.
const plainTitle = document.title;
function showWaiting() {
  const count = document.getElementById("waiting")?.textContent;
  document.title = count ? `(${count}) ${plainTitle}` : plainTitle;
}
on("htmx:after:swap", "#waiting", showWaiting);
showWaiting();
on("htmx:after:request", "[data-sites], [data-request]", () => htmx.trigger(document.body, "inbox"));

for (const link of document.querySelectorAll(":is(.tabs, .sidebar) [aria-current]")) {
  const list = link.closest("nav");
  const [within, box] = [link, list].map((element) => element?.getBoundingClientRect());
  list?.scrollBy(Math.max(0, within.right - box.right), Math.max(0, within.bottom - box.bottom));
}
document.querySelector("[aria-invalid=true]")?.focus();
