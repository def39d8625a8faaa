// Search as soon as a picture is chosen, or dropped anywhere on the page.
const chooser = document.querySelector("[type=file]");
const { form } = chooser;

function send() {
  const tooLarge = chooser.files[0]?.size > chooser.dataset.most - 1024;
  chooser.setCustomValidity(tooLarge ? "That picture is too large to upload." : "");
  form.requestSubmit();
}

chooser.addEventListener("change", send);
addEventListener("dragleave", () => form.classList.remove("over"));
addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("over");
});
addEventListener("drop", (event) => {
  event.preventDefault();
  chooser.files = event.dataTransfer.files;
  send();
});
