// A table that is wider than its place says so.
for (const box of document.querySelectorAll(".scroll")) {
  const observer = new ResizeObserver(() => {
    requestAnimationFrame(() => box.classList.toggle("overflowing", box.scrollWidth > box.clientWidth + 1));
  });
  observer.observe(box);
  observer.observe(box.firstElementChild);
}
