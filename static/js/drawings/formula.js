// Draws TeX with KaTeX.
import { workerQueue } from "./worker_queue.js";

const ask = workerQueue(new URL("./formula_worker.js", import.meta.url));
const stylesheet = new Promise((onload, onerror) => {
  const href = new URL("../../vendor/katex-0.19.9/katex.min.css", import.meta.url);
  document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href, onload, onerror }));
});

export async function render(source, { display }) {
  const [markup] = await Promise.all([ask({ source, display }), stylesheet]);
  return markup;
}

// The CSP refuses style attributes in markup, but lets a script set the same styles. KaTeX escapes quotes in text.
export function show(element, markup) {
  element.innerHTML = markup.replaceAll(/ style ?="/g, ' data-style="');
  for (const part of element.querySelectorAll("[data-style]")) part.style.cssText = part.dataset.style;
}
