(() => {
  const flash = (button, word) => {
    const before = (button.dataset.word ??= button.textContent);
    button.textContent = word;
    setTimeout(() => (button.textContent = before), 1500);
  };
  const shown = (cell) => cell.textContent.trim().replace(/\s+/g, " ");

  // Tables: copy, sort and filter.
  const number = String.raw`[-+]?(?:[\d,]*\.?\d+(?:e[-+]?\d+)?%?|inf)`;
  const plainNumber = new RegExp(`^${number}$`);
  // Such as "-6.13 ± 0.065 (-6.1)" or "-2 to 1 and 3 to 4", which no spreadsheet can compute.
  const ours = new RegExp(String.raw`^${number}(?: (?:±|to|and) ${number}| \([\w .+-]*\)| !)*$`);
  const likeFormula = (text) => /^[=+@"-]/.test(text) && !ours.test(text);

  const copy = async (button) => {
    const rows = [...button.closest(".table").querySelectorAll("tr:not([hidden])")];
    const table = document.createElement("table");
    for (const row of rows) {
      const line = table.insertRow();
      for (const cell of row.cells) {
        const text = shown(cell);
        const copied = line.appendChild(document.createElement(cell.tagName));
        // An invisible word joiner stops a formula without showing in a manuscript.
        copied.textContent = likeFormula(text) ? "\u2060" + text : text;
        if (!plainNumber.test(text)) copied.setAttribute("style", "mso-number-format:'\\@'");
      }
    }
    const asText = (cell) => (likeFormula(shown(cell)) ? "'" : "") + shown(cell);
    const text = rows.map((row) => [...row.cells].map(asText).join("\t")).join("\n");
    const flavours = { "text/html": table.outerHTML, "text/plain": text };
    const blobs = Object.entries(flavours).map(([type, body]) => [type, new Blob([body], { type })]);
    await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
    flash(button, "Copied");
  };

  const sort = (heading) => {
    const body = heading.closest("table").tBodies[0];
    const down = heading.ariaSort === "ascending";
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = down ? "descending" : "ascending";
    const words = new Intl.Collator("en", { numeric: true });
    const value = (text) => (plainNumber.test(text) ? parseFloat(text.replaceAll(",", "")) : NaN);
    const order = (a, b) => {
      const [x, y] = [value(a), value(b)];
      return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) || words.compare(a, b) : x - y;
    };
    const key = (row) => shown(row.cells[heading.cellIndex]);
    body.append(...[...body.rows].sort((a, b) => (down ? -1 : 1) * order(key(a), key(b))));
  };

  const filter = (box) => {
    const wanted = box.value.toLowerCase().split(/\s+/);
    for (const row of box.closest(".table").querySelectorAll("tbody tr")) {
      const text = [...row.cells].map(shown).join(" ").toLowerCase();
      row.hidden = !wanted.every((word) => text.includes(word));
    }
  };

  // Figures: save as SVG or PNG. The SVG holds all its own styles.
  const save = async (button) => {
    const svg = button.closest("figure").querySelector("svg").cloneNode(true);
    const { width, height } = svg.viewBox.baseVal;
    svg.setAttribute("width", width);
    svg.setAttribute("height", height);
    const source = new XMLSerializer().serializeToString(svg);
    const link = document.createElement("a");
    link.href = "data:image/svg+xml;charset=utf-8," + encodeURIComponent(source);
    if (button.value === "png") {
      const image = Object.assign(new Image(), { src: link.href });
      await image.decode();
      const canvas = Object.assign(document.createElement("canvas"), { width: 5 * width, height: 5 * height });
      canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
      link.href = canvas.toDataURL();
    }
    const name = svg.ariaLabel.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["figure"];
    link.download = `${name.slice(0, 12).join("-")}.${button.value}`;
    link.click();
  };

  // The buttons are added here, since a report can hold a thousand figures.
  for (const figure of document.querySelectorAll(".conjucheck figure:not(:has(.save))")) {
    const button = (kind) => `<button type="button" class="save" value="${kind}">Save ${kind.toUpperCase()}</button>`;
    figure.insertAdjacentHTML("beforeend", `<p class="tools">${button("svg")} ${button("png")}</p>`);
  }

  // A notebook runs this script once for each result that it shows.
  if (window.conjucheckListening) return;
  window.conjucheckListening = true;
  const on = (event, selector, act) =>
    document.addEventListener(event, ({ target }) => {
      const found = target.closest(`.conjucheck ${selector}`);
      if (found) act(found);
    });
  on("click", "button.copy", copy);
  on("click", "button.save", save);
  on("click", "th:has(button.sort)", sort);
  on("input", "input.filter", filter);
})();
