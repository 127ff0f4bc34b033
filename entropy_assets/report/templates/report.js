const all = (selector) => [...document.querySelectorAll(selector)];

document.getElementById("filter").addEventListener("input", ({target}) => {
  const wanted = target.value.toLowerCase();
  for (const element of all("[data-column]"))
    element.hidden = !element.dataset.column.toLowerCase().includes(wanted);
});

// A phone draws no scroll bar.
const sizes = new ResizeObserver((changes) => {
  for (const {target} of changes)
    target.classList.toggle("overflows", target.scrollWidth > target.clientWidth + 1);
});
all(".scroll").forEach((table) => sizes.observe(table));

let closed = [];
addEventListener("beforeprint", () => {
  closed = all("details:not([open])");
  closed.forEach((details) => { details.open = true; });
});
addEventListener("afterprint", () => closed.forEach((details) => { details.open = false; }));
