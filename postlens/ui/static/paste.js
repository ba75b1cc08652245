// Ctrl-V puts an image, byte for byte, into the drop area that was last pointed at or worked beside, or else the first.
{
  let nearest;
  for (const name of ["pointerdown", "focusin"]) {
    document.addEventListener(name, ({ target }) => (nearest = target.closest?.(".column:has(.pl-drop)")?.querySelector(".pl-drop")));
  }
  document.addEventListener("paste", (event) => {
    const image = [...event.clipboardData.files].find((file) => file.type.startsWith("image/"));
    const typing = event.target.closest?.("textarea, input") && event.clipboardData.types.includes("text/plain");
    const areas = [document.querySelector(".pl-drop:hover"), nearest, ...document.querySelectorAll(".pl-drop")];
    const isInView = (area) => area?.offsetParent && area.getBoundingClientRect().bottom > 0;
    const input = (areas.find(isInView) ?? areas.find((area) => area?.offsetParent))?.querySelector("input[type=file]");
    if (!image || typing || !input) return;
    event.preventDefault();
    const transfer = new DataTransfer();
    transfer.items.add(image);
    input.files = transfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

// A screenshot's text never replaces what the visitor has typed for this post.
document.addEventListener("input", (event) => {
  if (event.target.closest("#text")) postlens.typed = event.target.value;
});
