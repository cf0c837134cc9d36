// Draws each Plotly figure when it nears the screen. Pages without one never load Plotly.
const plots = document.querySelectorAll(".plot");
const folder = document.currentScript.src;

function load(name) {
  const address = new URL(name, folder);
  const tag = name.endsWith(".css")
    ? Object.assign(document.createElement("link"), { rel: "stylesheet", href: address })
    : Object.assign(document.createElement("script"), { src: address });
  return new Promise((resolve) => (document.head.appendChild(tag).onload = resolve));
}

// A growing plant gets the package's own viewer. On the landing page it plays at once.
function drawPlant(plot, figure) {
  const isHero = plot.closest(".hero");
  plot.style.cssText = "max-height: none; overflow: visible; background: none; padding: 0";
  if (isHero) {
    plot.style.setProperty("--stage", "clamp(300px, min(110vw, 100vh - 300px), 560px)");
    figure.data.filter((trace) => trace.showlegend).forEach((trace) => (trace.visible = false));
  }
  const viewer = growthViewer(plot, figure);
  plot.addEventListener("drawn", () => {
    plot.classList.add("drawn");
    if (isHero && !matchMedia("(prefers-reduced-motion)").matches) viewer.play();
  }, { once: true });
  new MutationObserver(viewer.redraw).observe(document.body, { attributeFilter: ["class"] }); // themes
}

async function draw(plot) {
  const figure = JSON.parse(plot.querySelector("script").textContent);
  if (figure.layout.meta?.moments) return drawPlant(plot, figure);
  delete figure.layout.height;
  delete figure.layout.width;
  const config = { responsive: true, displaylogo: false, showSendToCloud: false, scrollZoom: false };
  config.displayModeBar = innerWidth > 600 && "hover";
  await Plotly.newPlot(plot, { ...figure, config });
  plot.classList.add("drawn");
}

if (plots.length) {
  Promise.all(["plotly.min.js", "camera.js", "viewer.js", "viewer.css"].map(load)).then(() => {
    const watcher = new IntersectionObserver(
      (changes) => {
        for (const { target } of changes.filter((change) => change.isIntersecting)) {
          watcher.unobserve(target);
          draw(target);
        }
      },
      { rootMargin: "400px" },
    );
    plots.forEach((plot) => watcher.observe(plot));
  });
}
