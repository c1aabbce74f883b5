// Drop-down menus are <details> elements, which do not close by themselves on Escape or a click outside.

function closeMenusExcept(target) {
  document.querySelectorAll(".menu[open]").forEach((menu) => (menu.open = menu.contains(target)));
}

document.addEventListener("click", (event) => closeMenusExcept(event.target));
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  event.target.closest?.(".menu[open]")?.querySelector("summary").focus();
  closeMenusExcept(null);
});
