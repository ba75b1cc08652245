// A click on a word paints its attention maps: one canvas pixel a region, which the browser smooths over the photo.
document.addEventListener("click", (event) => {
  const word = event.target.closest(".pl-attention [data-maps]");
  if (!word) return;
  const section = word.closest(".pl-attention");
  section.querySelectorAll("[data-maps]").forEach((each) => each.setAttribute("aria-pressed", each === word));
  JSON.parse(word.dataset.maps).forEach((rows, place) => {
    const figure = section.querySelectorAll("figure")[place];
    const weights = rows.flat();
    const [low, high] = [Math.min(...weights), Math.max(...weights)];
    const floor = Math.max(low, 0); // Unsigned weights are shown from their smallest, or all would be one green.
    const largest = Math.max(-low, high - floor, floor) || 1; // Full colour takes twice the smallest weight.
    const pixels = weights.flatMap((weight) => [
      ...(weight >= 0 ? [0, 200, 120] : [170, 60, 220]),
      (200 * Math.abs(weight - floor)) / largest,
    ]);
    const canvas = Object.assign(figure.querySelector("canvas"), { width: rows[0].length, height: rows.length });
    canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(pixels), canvas.width), 0, 0);
    figure.querySelector("output").textContent = `Weights run from ${low.toFixed(3)} to ${high.toFixed(3)}.`;
  });
});
