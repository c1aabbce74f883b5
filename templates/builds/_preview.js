// Runs first in each page of a preview. The site believes that it owns the root and has an origin, and has neither.
(() => {
  const prefix = {{ prefix | tojson }};
  const moved = (address) => {
    const url = new URL(address, document.baseURI);
    if (url.host === location.host && !url.pathname.startsWith(prefix)) url.pathname = prefix + url.pathname.slice(1);
    return url.href;
  };

  const { fetch } = window;
  window.fetch = (target, options) =>
    fetch(target instanceof Request ? new Request(moved(target.url), target) : moved(target), options);
  const { open } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (method, address, ...rest) {
    return open.call(this, method, moved(address), ...rest);
  };

  // A framework's router cannot change the address here, so a root-relative link loads its page anew.
  addEventListener("click", (event) => {
    const link = event.target.closest?.("a[href^='/']:not([href^='//'])");
    if (!link) return;
    event.preventDefault();
    location.assign(moved(link.href));
  }, true);
  for (const name of ["pushState", "replaceState"]) {
    const change = history[name].bind(history);
    history[name] = (state, title, address) => {
      try {
        change(state, title, address && moved(address));
      } catch {
        if (address && name === "pushState") location.assign(moved(address));
      }
    };
  }

  // In a sandbox, even reading these throws. Stand-ins that last as long as the page keep its scripts running.
  for (const name of ["localStorage", "sessionStorage"]) {
    const value = Object.create({
      getItem(key) { return Object.hasOwn(this, key) ? this[key] : null; },
      setItem(key, text) { this[key] = String(text); },
      removeItem(key) { delete this[key]; },
      clear() { Object.keys(this).forEach((key) => delete this[key]); },
      key(index) { return Object.keys(this)[index] ?? null; },
      get length() { return Object.keys(this).length; },
    });
    Object.defineProperty(window, name, { value });
  }
  Object.defineProperty(document, "cookie", { get: () => "", set() {} });
  document.currentScript.remove();
})();
