// A click on a word paints its attention maps: one canvas pixel a region, which the browser smooths over the photo.
document.addEventListener("click", (event) => {
  const word = event.target.closest(".pl-attention [data-maps]");
  if (!word) return;
  const section = word.closest(".pl-attention");
  section.querySelectorAll("[data-maps]").forEach((each) => each.setAttribute("aria-pressed", each === word));
  JSON.parse(word.dataset.maps).forEach(({ rows, range }, place) => {
    const figure = section.querySelectorAll("figure")[place];
    const pixels = rows.flat().flatMap((each) => [...(each > 0 ? [0, 200, 120] : [170, 60, 220]), 200 * Math.abs(each)]);
    const canvas = Object.assign(figure.querySelector("canvas"), { width: rows[0].length, height: rows.length });
    canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(pixels), canvas.width), 0, 0);
    figure.querySelector("output").textContent = `Weights run from ${range}.`;
  });
});
