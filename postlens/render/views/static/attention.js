// Among the model's internals, a click on a word paints all its attention maps:
// one canvas pixel per region, which the browser smooths over the photo.
document.addEventListener("click", (event) => {
  const word = event.target.closest(".pl-attention [data-maps]");
  if (!word) return;
  const section = word.closest(".pl-attention");
  section.querySelectorAll("[data-maps]").forEach((other) => other.setAttribute("aria-pressed", other === word));
  JSON.parse(word.dataset.maps).forEach(({ rows, range }, index) => {
    const figure = section.querySelectorAll("figure")[index];
    const pixels = rows.flat().flatMap((value) => [...(value > 0 ? [0, 200, 120] : [170, 60, 220]), 200 * Math.abs(value)]);
    const canvas = Object.assign(figure.querySelector("canvas"), { width: rows[0].length, height: rows.length });
    canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(pixels), canvas.width), 0, 0);
    figure.querySelector("output").textContent = `Weights run from ${range}.`;
  });
});

// Pointing at a word, tapping it or tabbing to it shows its attention. Every word's layer came with the page.
for (const name of ["mouseover", "focusin", "click"]) {
  document.addEventListener(name, ({ target }) => {
    const word = target.closest?.(".pl-word");
    if (!word) return;
    const evidence = word.closest(".pl-evidence");
    const figure = evidence.querySelector(".pl-gaze");
    evidence.querySelectorAll(".pl-word").forEach((other) => other.setAttribute("aria-pressed", other === word));
    figure.querySelector(".pl-spotlight").src = word.dataset.layer;
    figure.querySelector("[role=status]").textContent = word.dataset.word;
    figure.querySelector("[data-reading]").textContent = word.dataset.line;
    if (name === "click") figure.scrollIntoView({ block: "nearest" });
  });
}
