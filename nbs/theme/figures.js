// Draws each Plotly figure when it nears the screen. Pages without one never load Plotly.
const plots = document.querySelectorAll(".plot");

async function draw(plot) {
  const { data, layout, frames } = JSON.parse(plot.querySelector("script").textContent);
  delete layout.height;
  delete layout.width;
  const isHero = plot.closest(".hero");
  if (isHero) {
    // The landing page shows the plant alone, and closer.
    layout.showlegend = false;
    layout.scene.camera.center.z = 0.04;
    for (const axis of "xyz") {
      layout.scene[`${axis}axis`].visible = false;
      layout.scene.camera.eye[axis] *= innerWidth > 600 ? 0.72 : 0.85;
    }
  }
  const config = { responsive: true, displaylogo: false, showSendToCloud: false, scrollZoom: false };
  config.displayModeBar = innerWidth > 600 && "hover";
  await Plotly.newPlot(plot, { data, layout, frames, config });
  plot.classList.add("drawn");
  if (isHero && !matchMedia("(prefers-reduced-motion)").matches) {
    const [play] = layout.updatemenus[0].buttons;
    Plotly.animate(plot, ...play.args).catch(() => {}); // pausing rejects the promise
  }
}

if (plots.length) {
  const library = document.createElement("script");
  library.src = new URL("plotly.min.js", document.currentScript.src);
  library.onload = () => {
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
  };
  document.head.append(library);
}
