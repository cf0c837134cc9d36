const { paints } = content;
const config = { responsive: true, displaylogo: false, showSendToCloud: false, scrollZoom: false };
// The page has only the figures that its model supports.
if (figures.area_mm2) draw("curves", "area_mm2");
["height_mm", "leaf_area_mm2", "chamfer_mm2"].forEach(name => figures[name] && draw(name, name));
onChoice("trait", name => draw("curves", name));

const view = document.getElementById("view"), { data, layout, frames } = figures.view;
const { eye } = layout.scene.camera;
if (view.clientWidth < 500) for (const axis in eye) eye[axis] *= 1.2;  // step back on a phone
const buttons = [["zoom3d", "pan3d", "tableRotation", "resetCameraDefault3d", "toImage"]];
const figure = { data, layout, frames, config: { ...config, modeBarButtons: buttons } };
Plotly.newPlot(view, figure).then(() => {
  // With each frame Plotly restores the last stored camera, and resets the drag mode, which
  // freezes the camera for half a second. Undo both, so that the plant turns while it plays.
  const scene = view._fullLayout.scene._scene;
  if (!scene?.glplot) return;  // no WebGL; Plotly says so
  view.on("plotly_beforeplot", () => {
    // While a toolbar button or a resize lays the view out again, it has no layout.
    const camera = view.layout?.scene?.camera, live = view._fullLayout?.scene?._scene;
    if (camera && live?.glplot) Object.assign(camera, live.getCamera());
  });
  const setMode = scene.updateFx.bind(scene);
  let mode = layout.scene.dragmode;
  scene.updateFx = (drag, hover) => drag === mode || setMode(mode = drag, hover);
});
// Pausing rejects Plotly's promise to play, with no reason. That is not an error.
addEventListener("unhandledrejection", event => event.reason || event.preventDefault());
onChoice("paint", name => {
  const { scale, colours } = paints[name];
  const bytes = text => Uint8Array.from(atob(text), letter => letter.charCodeAt());
  frames.forEach((frame, k) => frame.data[0].marker = { color: bytes(colours[k]) });
  Plotly.addFrames(view, frames);
  const { color } = frames[view.layout.sliders[0].active].data[0].marker;
  Plotly.restyle(view, { marker: [{ ...view.data[0].marker, ...scale, color }] }, [0]);
});
