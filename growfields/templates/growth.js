{% include "camera.js" %}

{% include "viewer.js" %}

// Joins the viewer, the curves and every button that names an organ. The viewer holds the pick.
const DIMMED = 0.15;  // opacity of the curves that are not picked
const PICTURE_PIXELS = 2008;  // one column of 85 mm, at 600 dots an inch
const view = document.getElementById("view"), curves = document.getElementById("curves");
const viewer = growthViewer(view, content.view);
const organButtons = document.querySelectorAll("[data-organ]");

for (const button of organButtons) button.onclick = () => viewer.toggle(+button.dataset.organ);
view.addEventListener("pick", ({ detail: picked }) => {
  for (const button of organButtons) button.ariaPressed = +button.dataset.organ === picked;
});
onChoice("paint", (colour) => viewer.setPaint(content.paints[colour]));
document.getElementById("save-view").onclick = async () => {
  const name = `day_${+viewer.moment.day.toFixed(2)}.png`;
  save(name, await (await fetch(await viewer.picture(PICTURE_PIXELS))).blob());
};

// The plant comes first. In a tab that is not on show, it waits until the tab is.
await new Promise((resolve) => view.addEventListener("drawn", () => setTimeout(resolve), { once: true }));

if (curves) {
  const cursor = Object.assign(document.createElement("div"), { id: "cursor" });
  const moveCursor = () => {
    const { xaxis, yaxis } = curves._fullLayout, left = xaxis._offset + xaxis.d2p(viewer.moment.day);
    cursor.style.cssText = `left: ${left}px; top: ${yaxis._offset}px; height: ${yaxis._length}px`;
  };
  const drawCurves = () => {
    const trait = document.querySelector("[name=trait]:checked").value;
    const isDimmed = (trace) => viewer.picked !== null && trace.meta !== viewer.picked;
    const data = figures[trait].data.map((trace) => ({ ...trace, opacity: isDimmed(trace) ? DIMMED : 1 }));
    return draw("curves", trait, { data, layout: { showlegend: false } });  // the buttons are one
  };
  await drawCurves();
  curves.after(cursor);
  moveCursor();
  curves.on("plotly_afterplot", moveCursor);
  curves.on("plotly_click", ({ points }) => viewer.toggle(points[0].data.meta));
  view.addEventListener("day", moveCursor);
  view.addEventListener("pick", drawCurves);
  onChoice("trait", drawCurves);
}
