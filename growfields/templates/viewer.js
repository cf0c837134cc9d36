// Shows a figure from viz.animation.growth_figure in the element `root`, with controls that work
// by mouse, touch and keyboard. `root` sends the events "pick", "day" and "drawn", with the value as their
// detail. It needs camera.js and viewer.css.
function growthViewer(root, firstFigure) {
  const NEAR_MISS = 14;  // pixels by which a tap may miss a thin leaf
  root.classList.add("viewer");
  root.innerHTML = `
    <div class="screen">
      <div class="stage" tabindex="0" role="application" aria-label="The plant in 3D. Arrow keys turn
        it, and with Shift move it. Plus and minus zoom. N picks the next organ."><div></div><div class="tags"></div></div>
      <div class="tools">
        <button aria-label="Zoom in">+</button><button aria-label="Zoom out">−</button>
        <button aria-label="Reset the view">⌂</button>
      </div>
      <output class="picked"></output>
    </div>
    <div class="time">
      <button class="play"></button>
      <div class="rail"><input type="range" aria-label="Time" autocomplete="off"><div></div></div>
    </div>
    <div class="under"><span class="moment"></span><span class="layers"></span></div>
    <p class="key"></p>`;
  const part = (selector) => root.querySelector(selector);
  const stage = part(".stage"), plot = stage.firstChild, slider = part(".rail input");
  const tell = (name, detail) => root.dispatchEvent(new CustomEvent(name, { detail }));
  const { moments, start, scanned, milliseconds } = firstFigure.layout.meta;
  const names = new Map(firstFigure.layout.meta.names);
  let figure, paint, alone, index = start, picked = null, playing = false;

  // Python's Plotly writes an array as text; a report's are unpacked already.
  const TYPES = { f4: Float32Array, f8: Float64Array, i1: Int8Array, u1: Uint8Array,
    i2: Int16Array, u2: Uint16Array, i4: Int32Array, u4: Uint32Array };
  function decoded(trace) {
    for (const [key, value] of Object.entries(trace))
      if (value?.bdata !== undefined) {
        const bytes = Uint8Array.from(atob(value.bdata), (letter) => letter.charCodeAt());
        trace[key] = new TYPES[value.dtype](bytes.buffer);
      }
    return trace;
  }

  // What is drawn follows from the state above, and from nothing else.
  const isOn = (trace) => !trace.showlegend || switches.get(trace.name).checked;
  function tracesNow(ink) {
    const traces = figure.data.map((base, k) => {
      const moving = decoded(figure.frames?.[index]?.data[k] ?? {});
      const trace = { ...decoded(base), ...moving, visible: isOn(base), showlegend: false };
      if (moving.marker) trace.marker = { ...base.marker, ...moving.marker };
      if (trace.textfont) trace.textfont = { ...trace.textfont, color: ink };
      return trace;
    });
    const [mesh, ...layers] = traces;
    if (paint) Object.assign(mesh, paint.scale, { intensity: paint.levels[index] });
    const onlyPicked = (trace, key, otherwise) => trace[key] = Float64Array.from(
      trace[key], (value, k) => trace.customdata[k] === picked ? value : otherwise);
    if (alone) {
      const own = mesh.i;
      for (const corner of "ijk")
        mesh[corner] = mesh[corner].filter((_, k) => mesh.customdata[own[k]] === picked);
      mesh.visible = mesh.i.length > 0;
      layers.forEach((trace) => onlyPicked(trace, "x", NaN));
    } else if (picked !== null) onlyPicked(mesh, "intensity", 0);  // level 0 is grey
    return traces;
  }
  function layoutNow(ink) {
    const { template, scene } = structuredClone({ ...figure.layout, sliders: null });
    return {
      template, scene: { ...scene, camera: camera.forPlotly(), dragmode: false, domain: {} },
      width: stage.clientWidth, height: stage.clientHeight, margin: { l: 0, r: 0, t: 0, b: 0 },
      paper_bgcolor: "rgba(0,0,0,0)", font: { color: ink }, hovermode: false,
    };
  }
  function keyNow() {
    const { key, ruler } = figure.layout.meta;
    const ofLayers = figure.data.filter(isOn).map((trace) => trace.meta);
    return [paint?.key ?? key, ruler, ...ofLayers].filter(Boolean).join(". ") + ".";
  }

  // Only the latest state is drawn, so a slow computer skips frames and never falls behind.
  let waiting = false, changed = false;
  function redraw(cameraOnly) {
    changed ||= cameraOnly !== true;
    waiting ||= requestAnimationFrame(() => {
      waiting = false;
      if (!stage.clientWidth) return;
      const ink = getComputedStyle(root).color, traces = tracesNow(ink);
      placeTags(traces.find((trace) => trace.text && trace.visible));
      if (!changed) return Plotly.relayout(plot, { "scene.camera": camera.forPlotly() });
      changed = false;
      const absent = traces[0].customdata.includes(picked) ? "" : ": not there on this day";
      const said = picked === null ? "" : names.get(picked) + absent;
      if (part(".picked").value !== said) part(".picked").value = said;
      part(".key").textContent = keyNow();
      const drawn = traces.filter((trace) => !trace.text);
      Plotly.react(plot, drawn, layoutNow(ink), { displayModeBar: false, scrollZoom: false })
        .then(() => tell("drawn", root.dataset.drawn = index));
    });
  }

  // Where each point of `trace` is on the stage.
  function onStage(trace) {
    const { scene } = figure.layout, project = camera.projection();
    const inUnits = (axis, k) => {
      const [low, high] = scene[`${axis}axis`].range;
      return (trace[axis][k] - (low + high) / 2) / (high - low) * scene.aspectratio[axis];
    };
    return Array.from(trace.x, (_, k) => {
      const [x, y, depth] = project([..."xyz"].map((axis) => inUnits(axis, k)));
      return { x, y, depth, organ: trace.customdata[k] };
    });
  }
  // Plotly's own labels would hide behind the leaves.
  function placeTags(labels) {
    const tags = (labels ? onStage(labels) : []).map(({ x, y, depth }, k) => {
      const tag = Object.assign(document.createElement("span"), { textContent: labels.text[k] });
      tag.style.cssText = `left: ${x}px; top: ${y}px`;
      tag.hidden = depth < 0;
      return tag;
    });
    part(".tags").replaceChildren(...tags);
  }
  // The organ whose triangle is foremost at this pixel, or else whose vertex is nearest to it.
  function organAt(column, row) {
    const [mesh] = tracesNow();
    const places = onStage(mesh).map((one) => ({ ...one, x: one.x - column, y: one.y - row }));
    const side = (a, b) => Math.sign(a.x * b.y - a.y * b.x);
    const hits = Array.from(mesh.i, (i, k) => [places[i], places[mesh.j[k]], places[mesh.k[k]]])
      .filter(([a, b, c]) => a.depth > 0 && Math.abs(side(a, b) + side(b, c) + side(c, a)) === 3)
      .map(([a]) => a).sort((a, b) => a.depth - b.depth);
    const miss = ({ x, y }) => Math.hypot(x, y);
    const near = places.filter((place) => miss(place) < NEAR_MISS).sort((a, b) => miss(a) - miss(b));
    return (hits[0] ?? near[0])?.organ ?? null;
  }
  function pick(organ) {
    picked = organ;
    redraw();
    tell("pick", organ);
  }
  const toggle = (organ) => pick(organ === picked && !alone ? null : organ);
  const camera = orbitCamera(stage, () => redraw(true), (x, y) => alone || toggle(organAt(x, y)));
  [camera.zoomIn, camera.zoomOut, camera.reset].forEach(
    (action, k) => part(".tools").children[k].onclick = action);

  // Time
  function show(frame) {
    const { day, label, status } = moments[slider.value = index = frame];
    slider.ariaValueText = `${label}: ${status}`;
    part(".moment").replaceChildren(document.createElement("b"), ` ${status}`);
    part(".moment b").textContent = label;
    part(".moment").classList.toggle("forecast", status.startsWith("forecast"));
    redraw();
    tell("day", day);
  }
  function play(on = true) {
    cancelAnimationFrame(playing);
    part(".play").textContent = on ? "Pause" : "Play";
    playing = false;
    if (!on) return;
    if (index === start || index === moments.length - 1) show(0);
    let last = performance.now();
    const step = () => {
      const due = Math.min(Math.floor((performance.now() - last) / milliseconds), 3);
      if (due) {
        last = performance.now();
        show(Math.min(index + due, moments.length - 1));
      }
      if (index < moments.length - 1) playing = requestAnimationFrame(step);
      else play(false);
    };
    playing = requestAnimationFrame(step);
  }
  part(".time").hidden = moments.length < 2;
  part(".play").onclick = () => play(!playing);
  slider.max = moments.length - 1;
  slider.oninput = () => {
    play(false);
    show(slider.valueAsNumber);
  };
  for (const day of scanned) {  // a mark for each scan, which may lie between two frames
    const next = moments.findIndex((moment, k) => k > 0 && moment.day >= day);
    if (next < 0 || day < moments[0].day) continue;
    const frame = next - (moments[next].day - day) / (moments[next].day - moments[next - 1].day);
    part(".rail div").appendChild(document.createElement("i"))
      .style.left = `${100 * frame / slider.max}%`;
  }
  stage.addEventListener("keydown", (event) => {
    const organs = [...names.keys()], after = organs[organs.indexOf(picked) + 1];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === " " && moments.length > 1) play(!playing);
    else if (event.key === "n") pick(after ?? (alone ? organs[0] : null));
    else if (event.key === "Escape" && !alone) pick(null);
    else return;
    event.preventDefault();
  });

  const switches = new Map();
  for (const { name, visible } of firstFigure.data.filter((trace) => trace.showlegend)) {
    const box = Object.assign(document.createElement("input"), { type: "checkbox" });
    Object.assign(box, { checked: visible === true, onchange: redraw });
    part(".layers").appendChild(document.createElement("label")).append(box, name);
    switches.set(name, box);
  }

  // Another figure of the same days. If `pickedAlone`, it shows only the organ that is picked.
  function setFigure(next, pickedAlone = false) {
    [figure, alone] = [next, pickedAlone];
    camera.setHome(figure.layout.scene.camera, figure.layout.meta.aspect);
    redraw();
  }
  setFigure(firstFigure);
  play(false);
  show(start);
  new ResizeObserver(redraw).observe(stage);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

  return {
    pick, toggle, play, setFigure, redraw,
    get picked() { return picked; },
    get moment() { return moments[index]; },
    setPaint(next) {
      paint = next;
      redraw();
    },
    // The view as it stands, on white and with its caption, as the address of a PNG file.
    picture(pixelsWide) {
      const ink = figure.layout.template.layout.font.color;
      const layout = { ...layoutNow(ink), paper_bgcolor: "white", margin: { l: 0, r: 0, t: 0, b: 64 } };
      const { label, status } = moments[index];
      const text = `<b>${label}</b>: ${status}<br>${keyNow().replaceAll(". ", ".<br>")}`;
      layout.annotations = [{ text, x: 0, y: 0, yanchor: "top", align: "left", showarrow: false }];
      const { width, height } = layout;
      const size = { width, height: height + layout.margin.b, scale: pixelsWide / width };
      return Plotly.toImage({ data: tracesNow(ink), layout }, { format: "png", ...size });
    },
  };
}
