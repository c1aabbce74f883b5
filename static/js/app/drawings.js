// Replaces the source of each formula and diagram with its drawing. What cannot be drawn keeps showing its source.
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const jobs = new WeakMap(); // what each element was last asked to show
const renderers = {};

// A renderer that has loaded is called at once, so that a cached drawing is back before the browser paints.
async function draw(element) {
  const source = sourceOf(element);
  const kind = element.dataset.draw;
  const job = { kind, source };
  jobs.set(element, job);
  try {
    const renderer = kind === "diagram"
      ? (renderers.diagram ??= await import("../drawings/diagram.js"))
      : (renderers.formula ??= await import("../drawings/formula.js"));
    const drawing = await renderer.render(source, { display: kind === "display-formula", dark: darkScheme.matches });
    if (!drawing || jobs.get(element) !== job) return;
    renderer.show(element, drawing);
    element.classList.add("drawn");
  } catch (error) {
    console.warn(error); // the renderer did not load
  }
}

function drawNew() {
  for (const element of document.querySelectorAll("[data-draw]")) if (!jobs.has(element)) draw(element);
}

// A streaming answer is morphed many times a second. A drawing is left alone for as long as its source is the same.
htmx.registerExtension("drawings", {
  htmx_before_morph_node(element, { newNode }) {
    const job = jobs.get(element);
    if (job && job.kind === newNode.dataset.draw && job.source === sourceOf(newNode)) return false;
    jobs.delete(element);
    return true;
  },
});

function sourceOf(element) {
  return (element.querySelector("code") ?? element).textContent;
}

new MutationObserver(drawNew).observe(document.body, { subtree: true, childList: true, characterData: true, attributeFilter: ["data-draw"] });
darkScheme.addEventListener("change", () => document.querySelectorAll("[data-draw=diagram]").forEach(draw));
drawNew();
