// Draws a diagram with Mermaid. It is shown as an image, in which an SVG can neither run nor load anything.
import { workerQueue } from "./worker_queue.js";

const MIN_SCALE = 0.6; // a wider diagram scrolls, so that its text stays readable
const ask = workerQueue(new URL("./diagram_worker.js", import.meta.url));

export async function render(source, { dark }) {
  const svg = await ask({ source, dark });
  const size = svg?.match(/viewBox="\S+ \S+ (\S+) (\S+)"/);
  if (!size) return null;
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt: source });
  Object.assign(image.style, { width: `${size[1]}px`, minWidth: `${size[1] * MIN_SCALE}px`, aspectRatio: `${size[1]} / ${size[2]}` });
  return image;
}

// The source stays in the element, for its Copy button.
export function show(element, image) {
  const frame = Object.assign(document.createElement("div"), { className: "diagram", tabIndex: 0 });
  frame.append(image);
  element.querySelector(".diagram")?.remove();
  element.prepend(frame);
  image.addEventListener("error", () => {
    frame.remove();
    element.classList.remove("drawn");
  });
}
