// Ctrl-V with an image on the clipboard puts it, byte for byte, into the drop area.
document.addEventListener("paste", async (event) => {
  const image = [...event.clipboardData.files].find((file) => file.type.startsWith("image/"));
  const typing = event.target.closest?.("textarea, input") && event.clipboardData.types.includes("text/plain");
  if (!image || typing) return;
  event.preventDefault();
  const transfer = new DataTransfer();
  transfer.items.add(image);
  const input = document.querySelector("#photo input[type=file]");
  input.files = transfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});

// A screenshot's text never replaces what the visitor has typed for this post.
document.addEventListener("input", (event) => {
  if (event.target.closest("#text")) window.postlensTyped = event.target.value;
});
