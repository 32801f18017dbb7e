// Swaps in a fresh copy of the page until the run ends. A reload would lose
// the reader's place, and the page itself once the run has exited.
async function refresh() {
  const started = performance.now();
  try {
    const response = await fetch(location.href, { cache: "no-store" });
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
    const old = document.querySelector("main");
    if (old.querySelector("details[open]")) fresh.querySelector("details").open = true;
    const scrolled = [...old.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
    old.replaceWith(fresh);
    fresh.querySelectorAll(".scroll").forEach((box, i) => box.scrollTo(...(scrolled[i] ?? [0, 0])));
    if (!fresh.hasAttribute("data-live")) return;
  } catch {
    document.getElementById("live").textContent = "no answer: the run may have ended, and its folder has the full report";
  }
  // Drawing the page takes time from the run, so a slow page asks less often.
  setTimeout(refresh, Math.max(1000, 10 * (performance.now() - started)));
}
setTimeout(refresh, 1000);
