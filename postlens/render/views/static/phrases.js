// A click on a phrase highlights its regions of the photo, and a second click restores the initial highlight.
document.addEventListener("click", (event) => {
  const phrase = event.target.closest(".pl-phrase");
  if (!phrase) return;
  const evidence = phrase.closest(".pl-evidence");
  const figure = evidence.querySelector(".pl-fit");
  const chosen = phrase.getAttribute("aria-pressed") === "true" ? figure : phrase;
  evidence.querySelectorAll(".pl-phrase").forEach((other) => other.setAttribute("aria-pressed", other === chosen));
  figure.querySelector(".pl-spotlight").src = chosen.dataset.layer;
  figure.querySelector("[role=status]").textContent = chosen.dataset.line;
  figure.querySelector(".pl-photo").scrollIntoView({ block: "nearest" });
});
// A phrase is a <span>, since a <button> cannot wrap across lines, so it needs its own keyboard handling.
document.addEventListener("keydown", (event) => {
  if (!event.target.matches?.(".pl-phrase") || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  event.target.click();
});
