"use strict";

// An address that ends in #frame-N shows that frame of the page's video.
function showFrame() {
  const video = document.querySelector("video");
  const wanted = /^#frame-(\d+)$/.exec(location.hash);
  if (!video || !wanted) return;
  video.pause();
  video.currentTime = (Number(wanted[1]) + 0.5) / Number(video.dataset.frameRate);
  video.scrollIntoView({ block: "center" });
}
addEventListener("load", showFrame);
addEventListener("hashchange", showFrame);
for (const link of document.querySelectorAll("a[href^='#frame-']")) {
  link.addEventListener("click", () => setTimeout(showFrame)); // the same one may be chosen again
}

// A hub's address, as this browser reaches it.
for (const place of document.querySelectorAll(".address")) {
  place.textContent = new URL(".", location).href.replace(/\/$/, "");
}

// A search box filters the table after it.
for (const box of document.querySelectorAll("input[type=search]")) {
  box.hidden = false;
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const row of box.nextElementSibling.querySelectorAll("tbody tr")) {
      const text = row.textContent.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
}
