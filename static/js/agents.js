// The agent form. Its capabilities and its list of models only fill in fields, which also work without them.
import "./agents/approvers.js";
import "./agents/models.js";
import "./agents/tools.js";
import { on } from "./lib/events.js";

// Filling in the new schedule shows that it is wanted. Looking at it does not.
on("change", "[data-schedule=new] :is(input, select, textarea):not([data-kept])", (control) => {
  control.closest("[data-schedule]").querySelector("[data-kept]").checked = true;
});
