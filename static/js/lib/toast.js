const VISIBLE_MS = 4000;
let timer;

export function showToast(text) {
  const toast = document.getElementById("toast");
  toast.textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => toast.replaceChildren(), VISIBLE_MS);
}
