// The what-if form. `score` is the model, written out above this file.
(() => {
  const form = document.getElementById("what-if-form");
  const { classes, card } = JSON.parse(form.dataset.model);
  const all = (selector) => [...document.querySelectorAll(`#what-if ${selector}`)];
  const fields = all("[data-column]");
  const MILLISECONDS_A_DAY = 86400000;

  const short = (value) => String(Number(value.toFixed(2)));
  const signed = (value) => (card.signed && value >= 0.005 ? "+" : "") + short(value);

  function read(field) {
    if (field.tagName === "SELECT") return Number(field.value);
    return field.valueAsNumber / (field.type === "number" ? 1 : MILLISECONDS_A_DAY);
  }

  function showPoints(row, pointsOf) {
    for (const cell of row.querySelectorAll("[data-points]")) cell.textContent = pointsOf(cell.dataset.points);
  }

  function showBlocks(result) {
    const shares = result.signals;
    showPoints(all("[data-start]")[0], (k) => signed(card.start[k]));
    all("[data-block]").forEach((row, place) => {
      const { parent, lines, rows } = card.blocks[place];
      const words = rows[result.answers.splice(0, rows.length).indexOf(1)];
      const applies = parent === null || shares[parent] > 0;
      const earned = (k) => lines.reduce((sum, line) => sum + shares[line] * card.points[line][k], 0);
      row.className = applies ? "" : "off";
      row.querySelector("[data-row]").textContent = applies ? words : "does not apply";
      showPoints(row, (k) => (applies ? signed(earned(k)) : ""));
    });
    for (const cell of all("[data-total]")) cell.textContent = signed(result.scores[cell.dataset.total]);
  }

  function update() {
    // A browser gives half a number as an empty one, which must not be scored as a blank.
    const unread = fields.find((field) => field.validity.badInput);
    const problem = document.getElementById("what-if-problem");
    problem.textContent = unread ? `Complete ${unread.labels[0].textContent}, or clear it for a blank.` : "";
    problem.hidden = !unread;
    document.getElementById("what-if-result").hidden = Boolean(unread);
    if (unread) return;

    const result = score(Object.fromEntries(fields.map((field) => [field.dataset.column, read(field)])));
    document.getElementById("prediction").textContent = classes[result.winner];
    for (const cell of all("[data-chance]")) {
      const chance = result.chances[cell.dataset.chance];
      cell.value = chance;
      cell.textContent = `${(100 * chance).toFixed(1)}%`;
      cell.closest("dd").style.setProperty("--share", chance);
    }
    if (card) showBlocks(result);
    else all("[data-signal]").forEach((cell, unit) => (cell.textContent = short(result.signals[unit])));
  }

  form.addEventListener("input", update);
  form.addEventListener("keyup", update); // a half-typed date sends no input event
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", () => setTimeout(update));
  addEventListener("pageshow", update); // by now the browser has put back what was typed before a reload
})();
