function render({ model, el }) {
  const Plotly = module.exports, config = { displaylogo: false, showSendToCloud: false };
  const row = el.appendChild(document.createElement("div"));
  row.style.cssText = "display: flex; flex-wrap: wrap; align-items: center; background: white";
  const [view, curve] = ["3 1 420px", "2 1 300px"].map((flex) => {
    const panel = row.appendChild(document.createElement("div"));
    panel.style.cssText = `flex: ${flex}; min-width: 0; overflow: hidden`;
    return panel;
  });
  let drawnCurve, waiting = false;
  function draw() {
    waiting = false;
    if (!row.clientWidth || !model.get("view")) return;
    const { data, layout } = JSON.parse(model.get("view")), day = model.get("day");
    if (view.layout?.meta === layout.meta)  // the same frame: keep the camera, even in mid-turn
      layout.scene.camera = view._fullLayout.scene._scene.getCamera();
    Plotly.react(view, data, { ...layout, width: view.clientWidth }, config);
    // Each redraw sets the drag mode anew, which would freeze the camera for half a second.
    const scene = view._fullLayout.scene._scene;
    scene.modeSet ??= view._fullLayout.scene.dragmode;
    scene.updateFx = (mode, hover) => {
      if (mode !== scene.modeSet) Object.getPrototypeOf(scene).updateFx.call(scene, mode, hover);
      scene.modeSet = mode;
    };
    if (drawnCurve !== model.get("curve") || curve.layout.width !== curve.clientWidth) {
      const { data, layout } = JSON.parse((drawnCurve = model.get("curve")));
      Plotly.react(curve, data, { ...layout, width: curve.clientWidth }, config);
    }
    Plotly.relayout(curve, { "shapes[0].x0": day, "shapes[0].x1": day });
  }
  const drawSoon = () => (waiting ||= requestAnimationFrame(draw));
  const watcher = new ResizeObserver(drawSoon);
  watcher.observe(row);
  model.on("change", drawSoon);
  return () => [watcher.disconnect(), Plotly.purge(view), Plotly.purge(curve)];
}
export default { render };
