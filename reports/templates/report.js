// Conveniences only: the page reads without any of this, and no mathematics happens here.

const sliders = [...document.querySelectorAll(".slider input")];
const folds = [...document.querySelectorAll("details")];

function showFrame(slider) {
  const frames = slider.closest("figure").querySelectorAll(".frame");
  for (const group of [frames, slider.nextElementSibling.children]) {
    [...group].forEach((member, index) => { member.hidden = index !== slider.valueAsNumber; });
  }
  slider.setAttribute("aria-valuetext", frames[slider.valueAsNumber].dataset.name);
}
for (const slider of sliders) {
  slider.hidden = false;
  slider.addEventListener("input", () => showFrame(slider));
}

// A long formula is cut into pieces, so that it can wrap, and each piece carries its own LaTeX.
const latex = (formula) => [...formula.querySelectorAll("annotation")].map((piece) => piece.textContent).join("");

for (const formula of document.querySelectorAll(".display:has(annotation)")) {
  const button = Object.assign(document.createElement("button"), { title: "Copy the LaTeX" });
  button.setAttribute("aria-label", button.title);
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(latex(formula));
    button.className = "copied";
    setTimeout(() => { button.className = ""; }, 1500);
  });
  if (navigator.clipboard) formula.append(button);
}

// Browsers copy only the letters of a formula, without its roots, fractions and powers.
document.addEventListener("copy", (event) => {
  const selection = getSelection();
  const stage = document.createElement("div");
  for (let index = 0; index < selection.rangeCount; index++) {
    stage.append(withWholeFormulas(selection.getRangeAt(index).cloneRange()));
  }
  if (!stage.querySelector(".formula")) return;
  for (const formula of stage.querySelectorAll(".formula")) {
    const written = formula.closest(".display") ? `\\[ ${latex(formula)} \\]` : `$${latex(formula)}$`;
    formula.querySelectorAll("math").forEach((piece) => piece.remove());
    formula.prepend(written);
  }
  // Only text that is on the page has its line breaks, and leaves out what is folded.
  stage.style.position = "fixed";
  document.body.append(stage);
  event.clipboardData.setData("text/plain", stage.innerText);
  stage.remove();
  event.preventDefault();
});

function withWholeFormulas(range) {
  const around = (node) => {
    const element = node instanceof Element ? node : node.parentElement;
    return element?.closest(".display") ?? element?.closest(".formula");
  };
  const [first, last] = [range.startContainer, range.endContainer].map(around);
  if (first) range.setStartBefore(first);
  if (last) range.setEndAfter(last);
  return range.cloneContents();
}

addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll(".answer:not([open])")];
  folded.forEach((answer) => { answer.open = true; });
  addEventListener("afterprint", () => folded.forEach((answer) => { answer.open = false; }), { once: true });
});

// On a reload the browser scrolls as far as before, which is the same place only if the same parts are open.
// This comes last, since a browser that forbids storage stops the script here.
const size = document.body.textContent.length; // tells this report from a later one in the same file
const before = JSON.parse(sessionStorage.getItem(location.pathname));
if (before?.size === size) {
  folds.forEach((fold, index) => { fold.open = before.open[index]; });
  sliders.forEach((slider, index) => { slider.value = before.frames[index]; showFrame(slider); });
}
addEventListener("pagehide", () => {
  const state = { size, open: folds.map((fold) => fold.open), frames: sliders.map((slider) => slider.value) };
  sessionStorage.setItem(location.pathname, JSON.stringify(state));
});
