// Ctrl+K: type a name, move with the arrow keys, and go with Enter.
{
  const palette = document.getElementById("palette");
  const box = palette.querySelector("input");
  const list = palette.querySelector("[role=listbox]");
  const problem = palette.querySelector("[role=alert]");
  const selected = () => list.querySelector("[aria-selected=true]");
  let loading, abort;

  function select(option) {
    selected()?.setAttribute("aria-selected", "false");
    box.setAttribute("aria-activedescendant", option?.id ?? "");
    option?.setAttribute("aria-selected", "true");
    option?.scrollIntoView({ block: "nearest" });
  }

  async function load() {
    abort?.abort();
    const { signal } = (abort = new AbortController());
    let options = "";
    try {
      const response = await fetch(`${palette.dataset.url}?${new URLSearchParams({ q: box.value })}`, { signal });
      if (response.ok && !response.redirected) options = await response.text();
      problem.textContent = options ? "" : words.failed;
    } catch {
      if (signal.aborted) return;
      problem.textContent = words.offline;
    }
    list.innerHTML = options;
    select(list.firstElementChild);
  }

  function open() {
    box.value = "";
    palette.showModal();
    loading = load();
  }

  on("click", "[data-open=palette]", open);
  box.addEventListener("input", () => (loading = load()));
  palette.addEventListener("click", (event) => {
    if (event.target === palette || event.target.closest("a")) palette.close();
  });

  document.addEventListener("keydown", (event) => {
    // On a Russian keyboard the same key gives another letter.
    const isK = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() === "k" : event.code === "KeyK";
    if (!isK || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey) return;
    event.preventDefault();
    palette.open ? palette.close() : open();
  });

  box.addEventListener("keydown", async (event) => {
    if (event.isComposing || event.keyCode === 229 || !["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
    event.preventDefault();
    await loading; // quick fingers must act on the options for what they typed
    if (event.key === "Enter") selected()?.click();
    else if (event.key === "ArrowDown") select(selected()?.nextElementSibling ?? list.firstElementChild);
    else select(selected()?.previousElementSibling ?? list.lastElementChild);
  });
}
