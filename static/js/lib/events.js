// Event delegation. The listener is on the document, so it also covers elements that htmx swaps in later.
export function on(type, selector, handler, options) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handler(element, event);
  }, options);
}

// Whether a key press belongs to an input method (IME), as when typing Japanese.
// Safari ends the composition before it reports the Enter that ended it, and gives that key the code 229.
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}
