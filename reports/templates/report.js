// Conveniences only: the page reads without any of this, and no mathematics happens here.

for (const slider of document.querySelectorAll(".slider input")) {
  const frames = [...slider.closest("figure").querySelectorAll(".frame")];
  slider.hidden = false;
  slider.addEventListener("input", () => {
    frames.forEach((frame, index) => { frame.hidden = index !== slider.valueAsNumber; });
    const name = frames[slider.valueAsNumber].dataset.name;
    slider.nextElementSibling.textContent = name;
    slider.setAttribute("aria-valuetext", name);
  });
}

for (const formula of document.querySelectorAll(".display:has(annotation)")) {
  const button = Object.assign(document.createElement("button"), { title: "Copy the LaTeX" });
  button.setAttribute("aria-label", button.title);
  button.addEventListener("click", async () => {
    const pieces = [...formula.querySelectorAll("annotation")].map((piece) => piece.textContent);
    await navigator.clipboard.writeText(pieces.join(""));
    button.className = "copied";
  });
  button.addEventListener("mouseleave", () => { button.className = ""; });
  if (navigator.clipboard) formula.append(button);
}

addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll(".answer:not([open])")];
  folded.forEach((answer) => { answer.open = true; });
  addEventListener("afterprint", () => folded.forEach((answer) => { answer.open = false; }), { once: true });
});
