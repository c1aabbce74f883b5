// Scrolls the current link into view in the sidebar and in tab bars, which can overflow.
for (const link of document.querySelectorAll(":is(.tabs, .sidebar) [aria-current]")) {
  const nav = link.closest("nav");
  const [linkRect, navRect] = [link, nav].map((element) => element?.getBoundingClientRect());
  nav?.scrollBy(Math.max(0, linkRect.right - navRect.right), Math.max(0, linkRect.bottom - navRect.bottom));
}
