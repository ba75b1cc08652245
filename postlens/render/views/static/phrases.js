// A click on a phrase lights its part of the photo, and a second click brings back the whole text's.
document.addEventListener("click", (event) => {
  const phrase = event.target.closest(".pl-phrase");
  if (!phrase) return;
  const evidence = phrase.closest(".pl-evidence");
  const figure = evidence.querySelector(".pl-fit");
  const chosen = phrase.getAttribute("aria-pressed") === "true" ? figure : phrase;
  evidence.querySelectorAll(".pl-phrase").forEach((each) => each.setAttribute("aria-pressed", each === chosen));
  figure.querySelector(".pl-spotlight").src = chosen.dataset.layer;
  figure.querySelector("[role=status]").textContent = chosen.dataset.line;
  figure.querySelector(".pl-photo").scrollIntoView({ block: "nearest" });
});
// A real button could not break across lines.
document.addEventListener("keydown", (event) => {
  if (!event.target.matches?.(".pl-phrase") || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  event.target.click();
});
