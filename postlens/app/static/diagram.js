// Choosing a block opens its panel. The choice outlasts a change of post, so that one block can be watched over several.
(() => {
  let chosen;
  const open = (how, input) => {
    const panels = [...how.querySelectorAll(".pl-panel")];
    panels.forEach((panel, place) => (panel.hidden = place !== Number(input.value)));
    input.checked = true;
    chosen = input.ariaLabel;
    const panel = panels[input.value];
    if (!panel.querySelector("[aria-pressed=true]")) panel.querySelector("[data-maps]")?.click();
    return panel;
  };
  document.addEventListener("click", (event) => {
    if (!event.target.matches(".pl-block input")) return;
    const panel = open(event.target.closest(".pl-how"), event.target);
    // The arrow keys also click, and whoever uses them wants the diagram to stay in view.
    if (event.clientX || event.clientY) panel.scrollIntoView({ block: "nearest", behavior: "smooth" });
  });
  // Gradio may draw a new diagram into the old one's elements, whose sliders then keep their places.
  new MutationObserver(() => {
    const how = document.querySelector(".pl-how");
    const knob = how?.querySelector(".pl-knob");
    if (knob && knob.drawn !== knob.dataset.sweep) Object.assign(knob, { drawn: knob.dataset.sweep, asPosted: null }).reset();
    if (!how || how.querySelector(".pl-panel:not([hidden])")) return;
    for (const input of how.querySelectorAll("input[name=block]")) {
      input.checked = false;
      if (input.ariaLabel === chosen) open(how, input);
    }
  }).observe(document.documentElement, { childList: true, subtree: true, attributeFilter: ["hidden", "data-sweep"] });

  // The gates' knob. The server has swept the deviation, and the log-odds are linear in each gate.
  const percent = (p) => (p < 0.01 ? "under 1%" : p > 0.99 ? "over 99%" : `${Math.round(100 * p)}%`);
  const sigmoid = (x) => 1 / (1 + Math.exp(-x));
  const turn = (knob) => {
    const sweep = JSON.parse(knob.dataset.sweep);
    const shows = (name) => knob.querySelector(`[data-shows=${name}]`);
    const at = knob.elements.deviation.valueAsNumber;
    const gates = [...knob.elements.gate].map((input, side) => {
      const fixed = "fixed" in input.dataset;
      const gate = fixed ? input.valueAsNumber : sweep.gates[side][at];
      input.value = gate;
      input.nextElementSibling.textContent = gate.toFixed(2) + (fixed ? " fixed" : "");
      shows("deviation").querySelectorAll("circle")[side].setAttribute("cy", 120 - 110 * gate);
      return gate;
    });
    const logOdds = sweep.closed[at] + sweep.slopes[0] * gates[0] + sweep.slopes[1] * gates[1];
    const [p, logit] = [sigmoid(logOdds), (logOdds - sweep.bias) * sweep.temperature];
    const verdicts = sweep.verdicts[Number(sweep.mismatched[at])];
    knob.elements.deviation.nextElementSibling.textContent = sweep.deviations[at].toFixed(2);
    shows("deviation").setAttribute("transform", `translate(${40 + 150 * sweep.deviations[at]})`);
    shows("score").textContent = percent(p);
    shows("output")?.replaceChildren(`${logit >= 0 ? "fake" : "real"}, ${percent(sigmoid(Math.abs(logit)))}`);
    shows("verdict").textContent = verdicts[Math.round(p * (verdicts.length - 1))];
    shows("before").hidden = false;
  };
  document.addEventListener("input", ({ target }) => {
    if (!target.form?.matches(".pl-knob")) return;
    target.form.asPosted ??= target.form.innerHTML;
    if (target.name === "gate") target.dataset.fixed = "";
    turn(target.form);
  });
  document.addEventListener("reset", (event) => {
    const knob = event.target;
    if (!knob.matches(".pl-knob") || !knob.asPosted) return;
    knob.innerHTML = knob.asPosted;
    knob.querySelector("button").focus();
  });
  const drag = (event) => {
    const plot = event.buttons === 1 && event.target.closest?.(".pl-knob svg");
    if (!plot) return;
    const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(plot.getScreenCTM().inverse());
    const slider = plot.closest("form").elements.deviation;
    slider.value = (slider.max * (x - 40)) / 300;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  };
  for (const name of ["pointerdown", "pointermove"]) document.addEventListener(name, drag);
})();
