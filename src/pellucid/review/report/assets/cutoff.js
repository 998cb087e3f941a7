// The cut-off slider. For each class, a stop is a cut-off with its four counts of held-out rows.
(() => {
  const slider = document.getElementById("cutoff");
  const chosen = document.getElementById("cutoff-class");
  const stops = JSON.parse(slider.dataset.stops);

  const count = (rows) => Math.abs(rows).toLocaleString("en-US", { maximumFractionDigits: 0 });
  const rate = (part, rest) => (part + rest > 1e-6 ? `${((100 * part) / (part + rest)).toFixed(1)}%` : "–");
  const place = () => chosen?.selectedIndex ?? 0;

  // Each class has stops of its own, which follow its chances and include the model's cut-off.
  function start() {
    slider.max = stops[place()].length - 1;
    slider.value = stops[place()].findIndex(([cutoff]) => cutoff >= Number(slider.dataset.own));
    update();
  }

  function update() {
    const [cutoff, tp, fp, fn, tn] = stops[place()][slider.value];
    const texts = {
      cutoff: `${Number((100 * cutoff).toPrecision(4))}%`,
      tp: count(tp), fp: count(fp), fn: count(fn), tn: count(tn),
      sensitivity: rate(tp, fn), specificity: rate(tn, fp), ppv: rate(tp, fp), npv: rate(tn, fn),
      selected: count(tp + fp), rows: count(tp + fp + fn + tn), flagged: rate(tp + fp, tn + fn),
    };
    slider.setAttribute("aria-valuetext", texts.cutoff);
    for (const cell of document.querySelectorAll("[data-stop]")) cell.textContent = texts[cell.dataset.stop];
    for (const [name, rows] of Object.entries({ tp, fp, fn, tn })) {
      document.querySelector(`[data-stop=${name}]`).parentElement.style.setProperty("--share", rows / (tp + fp + fn + tn));
    }
    for (const range of document.querySelectorAll("[data-at-own]")) range.hidden = cutoff !== Number(slider.dataset.own);
    // For the what-if form.
    Object.assign(slider.dataset, { cutoff, words: texts.cutoff, place: place() });
    slider.dispatchEvent(new Event("moved"));
  }

  slider.addEventListener("input", update);
  chosen?.addEventListener("input", start);
  addEventListener("pageshow", start);
})();
