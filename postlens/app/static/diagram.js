// Choosing a block opens its panel. It stays chosen when the post changes, so one block can be compared across posts.
(() => {
  let chosen;
  const open = (how, input) => {
    const panels = [...how.querySelectorAll(".pl-panel")];
    panels.forEach((panel, index) => (panel.hidden = index !== Number(input.value)));
    input.checked = true;
    chosen = input.ariaLabel;
    const panel = panels[input.value];
    if (!panel.querySelector("[aria-pressed=true]")) panel.querySelector("[data-maps]")?.click();
    return panel;
  };
  document.addEventListener("click", (event) => {
    if (!event.target.matches(".pl-block input")) return;
    const panel = open(event.target.closest(".pl-how"), event.target);
    // Arrow keys also fire a click, without coordinates. Do not scroll then, so that the diagram stays in view.
    const shown = document.getElementById(`knob-${panel.dataset.knob}`) ?? panel; // Such a knob lies under its panel.
    if (event.clientX || event.clientY) shown.scrollIntoView({ block: "nearest", behavior: "smooth" });
  });
  // Gradio may draw a new diagram into the old one's elements, whose sliders would then keep their old values.
  new MutationObserver(() => {
    const how = document.querySelector(".pl-how");
    const knob = how?.querySelector(".pl-knob");
    if (knob && knob.drawn !== knob.dataset.sweep) Object.assign(knob, { drawn: knob.dataset.sweep, initialHtml: null }).reset();
    if (!how || how.querySelector(".pl-panel:not([hidden])")) return;
    for (const input of how.querySelectorAll("input[name=block]")) {
      input.checked = false;
      if (input.ariaLabel === chosen) open(how, input);
    }
  }).observe(document.documentElement, { childList: true, subtree: true, attributeFilter: ["hidden", "data-sweep"] });

  // The sliders of the SDC gates. The server precomputes a sweep over the deviation; the log-odds are linear in each gate.
  const percent = (p) => (p < 0.01 ? "under 1%" : p > 0.99 ? "over 99%" : `${Math.round(100 * p)}%`);
  const sigmoid = (x) => 1 / (1 + Math.exp(-x));
  const redraw = (knob) => {
    const sweep = JSON.parse(knob.dataset.sweep);
    const field = (name) => knob.querySelector(`[data-shows=${name}]`);
    const step = knob.elements.deviation.valueAsNumber;
    const gates = [...knob.elements.gate].map((input, side) => {
      const fixed = "fixed" in input.dataset;
      const gate = fixed ? input.valueAsNumber : sweep.gates[side][step];
      input.value = gate;
      input.nextElementSibling.textContent = gate.toFixed(2) + (fixed ? " fixed" : "");
      field("deviation").querySelectorAll("circle")[side].setAttribute("cy", 120 - 110 * gate);
      return gate;
    });
    const logOdds = sweep.closed[step] + sweep.slopes[0] * gates[0] + sweep.slopes[1] * gates[1];
    const [p, logit] = [sigmoid(logOdds), (logOdds - sweep.bias) * sweep.temperature];
    const verdicts = sweep.verdicts[Number(sweep.mismatched[step])];
    knob.elements.deviation.nextElementSibling.textContent = sweep.deviations[step].toFixed(2);
    field("deviation").setAttribute("transform", `translate(${40 + 150 * sweep.deviations[step]})`);
    field("score").textContent = percent(p);
    field("output")?.replaceChildren(`${logit >= 0 ? "fake" : "real"}, ${percent(sigmoid(Math.abs(logit)))}`);
    field("verdict").textContent = verdicts[Math.round(p * (verdicts.length - 1))];
    field("before").hidden = false;
  };
  document.addEventListener("input", ({ target }) => {
    if (!target.form?.matches(".pl-knob")) return;
    target.form.initialHtml ??= target.form.innerHTML;
    if (target.name === "gate") target.dataset.fixed = "";
    redraw(target.form);
  });
  document.addEventListener("reset", (event) => {
    const knob = event.target;
    if (!knob.matches(".pl-knob") || !knob.initialHtml) return;
    knob.innerHTML = knob.initialHtml;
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
