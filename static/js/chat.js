// The entry point for a chat's transcript.
import { refreshPage } from "./app/live.js";
import "./chat/scroll.js";
import { on } from "./lib/events.js";

on("click", "[data-discard]", (button) => button.form.remove());

// The stream sends "settled" when a task ends or waits for approval. Screen readers get the reply only then,
// because announcing it while it streams would interrupt them at every word.
on("settled", "#feed", (_feed, event) => {
  const outcome = [...document.querySelectorAll(`#turn-${event.detail.data} .outcome`)].at(-1);
  document.getElementById("announcer").textContent = outcome?.textContent ?? "";
  refreshPage();
});
