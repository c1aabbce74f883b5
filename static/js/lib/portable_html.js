// Rendered Markdown as HTML that reads well in a mail or a document, without this site's styles and cookies.
const MAX_PICTURE_PX = 2000;

export function portableHtml(element) {
  const copy = element.cloneNode(true);
  const each = (selector, change) => copy.querySelectorAll(selector).forEach(change);
  const pictures = element.querySelectorAll("img");
  each("img", (image, index) => image.replaceWith(embedded(pictures[index])));
  each(".button, .code.drawn > pre, annotation", (part) => part.remove());
  each(".formula.drawn", (formula) => formula.replaceWith(formula.querySelector("math")));
  each("[data-footnote]", (mark) => mark.replaceWith(mark.textContent));
  each("input", (box) => box.replaceWith(box.checked ? "☑" : "☐"));
  each("a[href]", (link) => link.setAttribute("href", link.href));
  each("table", (table) => Object.assign(table, { border: 1, cellPadding: 4, cellSpacing: 0 }));
  return copy.outerHTML;
}

// A PNG, since few programs paste an SVG. A picture that has not loaded leaves its description.
function embedded(picture) {
  const { width, height } = picture;
  if (!picture.complete || !picture.naturalWidth || !width || !height) return picture.alt;
  const scale = Math.min(2, MAX_PICTURE_PX / Math.max(width, height));
  const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  const context = canvas.getContext("2d");
  context.fillStyle = getComputedStyle(picture).backgroundColor;
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  try {
    return Object.assign(new Image(width, height), { src: canvas.toDataURL(), alt: picture.alt });
  } catch {
    return picture.alt; // some browsers keep a canvas with an SVG from being read
  }
}
