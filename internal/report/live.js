// Swaps in a fresh copy of the page until the run ends. A reload would lose
// the reader's place, and the page itself once the run has exited.
let shown = "";

function swap(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("main");
  const old = document.querySelector("main");
  if (old.querySelector("details[open]")) fresh.querySelector("details").open = true;
  const scrolled = [...old.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
  old.replaceWith(fresh);
  fresh.querySelectorAll(".scroll").forEach((box, i) => box.scrollTo(...(scrolled[i] ?? [0, 0])));
}

// The server limits how often it draws, so asking every second costs the run little.
async function refresh() {
  try {
    const response = await fetch(location.href, { cache: "no-cache" });
    if (!response.ok) throw new Error(response.statusText);
    const html = await response.text();
    if (html !== shown) swap(html);
    shown = html;
    if (!document.querySelector("main[data-live]")) return;
  } catch {
    document.getElementById("live").textContent = "no answer: the run may have ended, and its folder has the full report";
    shown = "";
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 1000);
