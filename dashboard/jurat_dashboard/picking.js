// Shows HTML that Python has built and escaped, and tells Python which [data-pick] was chosen.
// Elements whose [data-of] lists that value are lit up with it.

function reveal(element) {
  const box = element.closest(".scrolling");
  if (!box) return;
  const [inner, outer] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}

function choose(root, value) {
  root.querySelectorAll(".chosen").forEach((element) => element.classList.remove("chosen"));
  if (!value) return;
  const quoted = CSS.escape(value);
  for (const selector of [`[data-pick=${quoted}]`, `[data-of~=${quoted}]`]) {
    const found = root.querySelectorAll(selector);
    found.forEach((element) => element.classList.add("chosen"));
    if (found.length) reveal(found[0]);
  }
}

function fold(row) {
  row.classList.toggle("folded");
  const depth = (element) => Number(element.dataset.depth);
  let hiddenBelow = row.classList.contains("folded") ? depth(row) : Infinity;
  for (let next = row.nextElementSibling; next && depth(next) > depth(row); ) {
    next.hidden = depth(next) > hiddenBelow;
    if (!next.hidden) hiddenBelow = next.classList.contains("folded") ? depth(next) : Infinity;
    next = next.nextElementSibling;
  }
}

function beside(row, direction) {
  do row = row[direction];
  while (row?.hidden);
  return row;
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".jurat");
  if (root.shown !== data.html) {
    root.innerHTML = root.shown = data.html;
    root.told = undefined;
  }
  // Only a new choice from Python, as after the Back button, overrides a click that is on its way.
  if (root.told !== data.chosen) choose(root, (root.told = data.chosen));
  const pick = (element) => {
    if (!element?.dataset.pick) return;
    choose(root, element.dataset.pick);
    element.focus({ preventScroll: true });
    setTriggerValue("picked", element.dataset.pick);
  };
  root.onclick = ({ target }) => {
    const element = target.closest("[data-pick]");
    target.matches(".fold") ? fold(element) : pick(element);
  };
  root.onkeydown = (event) => {
    const direction = { ArrowUp: "previousElementSibling", ArrowDown: "nextElementSibling" }[event.key];
    if (event.key === "Enter") pick(event.target);
    if (direction && event.target.dataset.depth) {
      event.preventDefault();
      pick(beside(event.target, direction));
    }
  };
}
