// Narrows a long list of people. Whoever is ticked stays in view.
import { on } from "../lib/events.js";

on("input", "[data-approvers] [type=search]", (search) => {
  const words = search.value.trim().toLowerCase();
  for (const person of search.closest("[data-approvers]").querySelectorAll(".check")) {
    person.hidden = !person.control.checked && !person.textContent.toLowerCase().includes(words);
  }
});

on("keydown", "[data-approvers] [type=search]", (search, event) => {
  if (event.key === "Enter") event.preventDefault(); // it would save the agent
});
