// Copies the re-encoded photo, which has none of the file's metadata. Without clipboard access, downloads it instead.
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const png = (async () => {
    const image = Object.assign(new Image(), { src: button.dataset.copy });
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
    canvas.getContext("2d").drawImage(image, 0, 0);
    return new Promise((resolve) => canvas.toBlob(resolve));
  })();
  const status = button.nextElementSibling;
  try {
    await navigator.clipboard.write([new ClipboardItem({ "image/png": png })]);
    status.textContent = "Copied. Paste it into one of these.";
  } catch {
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(await png), download: "photo.png" }).click();
    status.textContent = "This browser would not copy it, so it was saved. Upload it to one of these.";
  }
});
