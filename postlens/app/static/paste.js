// Ctrl-V uploads an image, byte for byte, to the drop area under the pointer, or beside the last focus, or else the first.
{
  let nearest;
  for (const name of ["pointerdown", "focusin"]) {
    document.addEventListener(name, ({ target }) => (nearest = target.closest?.(".column:has(.pl-drop)")?.querySelector(".pl-drop")));
  }
  document.addEventListener("paste", (event) => {
    const image = [...event.clipboardData.files].find((file) => /^(image|video)\//.test(file.type));
    const typing = event.target.closest?.("textarea, input") && event.clipboardData.types.includes("text/plain");
    const areas = [document.querySelector(".pl-drop:hover"), nearest, ...document.querySelectorAll(".pl-drop")];
    const isInView = (area) => area?.offsetParent && area.getBoundingClientRect().bottom > 0;
    const input = (areas.find(isInView) ?? areas.find((area) => area?.offsetParent))?.querySelector("input[type=file]");
    if (!image || typing || !input) return;
    event.preventDefault();
    upload(input, image);
  });

  // Gradio would refuse a video with "Invalid file type". Upload its first bytes, so the server can give our own advice.
  for (const name of ["drop", "change"]) {
    const intercept = (event) => {
      const [file] = (event.dataTransfer ?? event.target).files ?? [];
      const input = event.target.closest?.(".pl-drop")?.querySelector("input[type=file]");
      if (!input || !file?.type.startsWith("video/")) return;
      event.preventDefault();
      event.stopPropagation();
      upload(input, new File([file.slice(0, 1024)], file.name, { type: "image/png" }));
    };
    document.addEventListener(name, intercept, { capture: true });
  }

  function upload(input, file) {
    const transfer = new DataTransfer();
    transfer.items.add(file);
    input.files = transfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }
}
