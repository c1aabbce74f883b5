// The agent form. It works without these; they only save a click.

on("change", "select[name=provider]", (select) => {
  const model = select.form.elements.model;
  model.setAttribute("list", `models-${select.value}`);
  model.value = "";
});

on("toggle", "[data-schedule=new]", (fold) => {
  if (fold.open) fold.querySelector("[data-kept]").checked = true;
}, true);

on("change", "[data-tool] input", (box) => {
  const [tool, askFirst] = box.closest("[data-tool]").querySelectorAll("input");
  if (box === askFirst && box.checked) tool.checked = true;
  if (box === tool && !box.checked && askFirst) askFirst.checked = false;
});
