// The cut-off slider. For each class, a stop is a cut-off with its four counts of held-out rows.
(() => {
  const slider = document.getElementById("cutoff");
  const chosen = document.getElementById("cutoff-class");
  const stops = JSON.parse(slider.dataset.stops);

  const count = (rows) => Math.abs(rows).toLocaleString("en-US", { maximumFractionDigits: 0 });
  const rate = (part, rest) => (part + rest > 1e-6 ? `${((100 * part) / (part + rest)).toFixed(1)}%` : "–");

  function update() {
    const [cutoff, tp, fp, fn, tn] = stops[chosen?.selectedIndex ?? 0][slider.value];
    const texts = {
      cutoff: `${Number((100 * cutoff).toPrecision(4))}%`,
      tp: count(tp), fp: count(fp), fn: count(fn), tn: count(tn),
      sensitivity: rate(tp, fn), specificity: rate(tn, fp), ppv: rate(tp, fp), npv: rate(tn, fn),
      flagged: rate(tp + fp, tn + fn), accuracy: rate(tp + tn, fp + fn),
    };
    slider.setAttribute("aria-valuetext", texts.cutoff);
    for (const cell of document.querySelectorAll("[data-stop]")) cell.textContent = texts[cell.dataset.stop];
    for (const [name, rows] of Object.entries({ tp, fp, fn, tn })) {
      document.querySelector(`[data-stop=${name}]`).style.setProperty("--share", rows / (tp + fp + fn + tn));
    }
  }

  slider.addEventListener("input", update);
  chosen?.addEventListener("input", update);
  addEventListener("pageshow", update);
})();
