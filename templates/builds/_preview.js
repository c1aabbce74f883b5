// Injected first into each page of a preview. A built site expects to be served from / on its own origin,
// but a preview is served under a path prefix, in a sandbox with an opaque origin.
(() => {
  const prefix = {{ prefix | tojson }};
  const withPrefix = (address) => {
    const url = new URL(address, document.baseURI);
    if (url.host === location.host && !url.pathname.startsWith(prefix)) url.pathname = prefix + url.pathname.slice(1);
    return url.href;
  };

  const { fetch } = window;
  window.fetch = (target, options) =>
    fetch(target instanceof Request ? new Request(withPrefix(target.url), target) : withPrefix(target), options);
  const { open } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (method, address, ...rest) {
    return open.call(this, method, withPrefix(address), ...rest);
  };

  // A client-side router cannot change the URL in the sandbox, so a root-relative link does a full page load.
  addEventListener("click", (event) => {
    const link = event.target.closest?.("a[href^='/']:not([href^='//'])");
    if (!link) return;
    event.preventDefault();
    location.assign(withPrefix(link.href));
  }, true);
  for (const name of ["pushState", "replaceState"]) {
    const change = history[name].bind(history);
    history[name] = (state, title, address) => {
      try {
        change(state, title, address && withPrefix(address));
      } catch {
        if (address && name === "pushState") location.assign(withPrefix(address));
      }
    };
  }

  // In a sandbox, even reading these throws. In-memory replacements keep the site's scripts running.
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
