// A footnote's mark leads to the note, and the note's mark leads back.
import { on } from "../lib/events.js";

const cameFrom = new WeakMap();

function isNote(mark) {
  return mark.matches(".footnote > sup > *");
}

on("click", "[data-footnote]", (mark) => {
  const marks = [...mark.closest(".prose").querySelectorAll("[data-footnote]")];
  const otherEnds = marks.filter((other) => other.dataset.footnote === mark.dataset.footnote && isNote(other) !== isNote(mark));
  const target = otherEnds.find((other) => other === cameFrom.get(mark)) ?? otherEnds[0];
  if (!target) return;
  cameFrom.set(target, mark);
  target.focus();
});
