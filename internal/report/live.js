// Swaps in a fresh copy of the page whenever there is one. A reload would lose
// the reader's place, and the page itself once the run has exited.
let shown = "";

function swap(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const fresh = page.querySelector("main[data-live]");
  if (!fresh) throw new Error("another program has this port");
  const old = document.querySelector("main");
  if (old.querySelector("details[open]")) fresh.querySelector("details")?.setAttribute("open", "");
  const scrolled = [...old.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
  old.replaceWith(fresh);
  document.title = page.title;
  fresh.querySelectorAll(".scroll").forEach((box, i) => box.scrollTo(...(scrolled[i] ?? [0, 0])));
}

// stop has a page that was drawn while the run went on say why it no longer does.
function stop(state, why) {
  const main = document.querySelector("main[data-live=running]");
  const banner = document.getElementById("live");
  if (!main) return;
  main.dataset.live = state;
  banner.textContent = banner.dataset[why];
}

// It goes on asking after the end, to follow a resume. The server limits how often it draws.
async function refresh() {
  try {
    const response = await fetch(location.href, { cache: "no-cache" });
    if (response.ok) {
      const html = await response.text();
      if (html !== shown) swap(html);
      shown = html;
    }
    if (response.headers.get("Starling-Interrupted") === "true") stop("stopped", "interruption");
  } catch {
    stop("silent", "silence");
    shown = "";
  }
  setTimeout(refresh, 500);
}
setTimeout(refresh, 500);
