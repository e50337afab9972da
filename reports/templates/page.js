if (!window.conjucheckListening) {
  window.conjucheckListening = true;
  document.addEventListener("click", async (event) => {
    const button = event.target.closest(".conjucheck button.copy");
    if (!button) return;
    // A spreadsheet would run a label that starts like a formula.
    const asText = (text) => (/^[=+@"-]/.test(text) && !/^-?[\d.]+(e[-+]?\d+)?( to -?[\d.]+(e[-+]?\d+)?)?$/.test(text) ? "'" + text : text);
    const rows = [...button.closest(".table").querySelectorAll("tr")];
    const cells = (row) => [...row.cells].map((cell) => asText(cell.textContent.trim().replace(/\s+/g, " ")));
    await navigator.clipboard.writeText(rows.map((row) => cells(row).join("\t")).join("\n"));
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}
