// The editor's controls. Each changes the state below, and `show` puts that on the page.
const section = document.getElementById("correct");
const part = name => section.querySelector(`[data-is="${name}"]`);
const data = JSON.parse(part("data").textContent);
const canvases = [...section.querySelectorAll("canvas")], canvas = part("canvas");

const history = [{  // the plant at first, and after each step
  scans: data.scans.map(unpack),
  family: new Map(data.organs.map(([organ, kind, parent]) => [organ, { kind, parent }])),
}];
const steps = [];
let savedSteps = "[]";
let index = 0, doubtIndex = 0;  // of the scan in the middle, and of the doubt that is shown
let picked = null, lasso = null;  // the organ that is chosen, and the part of the scan
let tool = "turn", camera = newCamera(), path = [];  // `path` is the line being drawn

const plant = () => history.at(-1);
const scan = () => plant().scans[index];
const beside = () => [-1, 0, 1].map(offset => plant().scans[index + offset]);
const view = on => viewOf(on, camera, beside().filter(Boolean));
const allOrgans = () => organsIn(plant().scans.flatMap(({ labels }) => organsIn(labels)));
const mainStem = data.organs.find(([, kind, parent]) => kind === "stem" && parent === null)?.[0];
const familyOf = organ => plant().family.get(organ) ?? { kind: "leaf", parent: mainStem ?? null };
const nameOf = organ => `${familyOf(organ).kind.replace(/./, first => first.toUpperCase())} ${organ}`;
const colourOf = organ => data.colours[organ] ?? "#888";
const growsOn = (organ, other) =>
  organ !== null && (organ === other || growsOn(familyOf(organ).parent, other));

// The organs, and the lasso, that the next step will be about.
function choice() {
  if (!lasso) return { organs: organsIn(scan().labels).filter(organ => organ === picked) };
  const organs = picked === null ? organsIn(scan().labels) : [picked];
  const inside = chosenPoints(scan(), { organs, lasso });
  return { organs: organsIn(scan().labels.filter((_, row) => inside[row])), lasso };
}

function draw() {
  const { organs } = picked === null ? choice() : { organs: [picked] };
  beside().forEach((shown, place) => {
    const panel = canvases[place], pen = blankPen(panel);
    const title = shown && [shown.title, shown.file, shown.leftOut && "left out"].filter(Boolean);
    panel.previousElementSibling.textContent =
      title?.join(" · ") ?? `No ${place ? "later" : "earlier"} scan`;
    if (!shown) return;
    const own = panel === canvas ? choice() : { organs };
    drawScan(pen, view(panel), shown, organs.length ? chosenPoints(shown, own) : null, colourOf);
    if (panel === canvas) drawOutline(pen, path);
  });
}

function inWords(step) {
  const what = (step.lasso ? "part of " : "") + (step.organs ?? []).map(nameOf).join(" and ");
  const words = {
    swap: `swap ${what}`,
    move: `move ${what} into ${nameOf(step.into)}`,
    remove: `${what} is not plant`,
    "set kind": `organ ${step.organs} is a ${step.kind}`,
    confirm: `${what} is right`,
    "leave out": "leave out the scan",
  }[step.do];
  const reach = step.onwards ? " and later" : step.carry ? " and like scans beside it" : "";
  return `${data.scans.find(({ day }) => day === step.day).title}${reach}: ${words}`;
}

function fill(select, options) {
  const before = select.value;
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  if (options.some(([value]) => `${value}` === before)) select.value = before;
}

function showParents() {
  const kind = part("kind").value;
  const carriers = allOrgans().filter(organ =>
    !growsOn(organ, picked) && familyOf(organ).kind === (kind === "leaflet" ? "leaf" : "stem"));
  const ground = kind === "leaflet" ? [] : [["", "the ground"]];
  fill(part("parent"), [...carriers.map(organ => [organ, nameOf(organ)]), ...ground]);
  part("set-kind").disabled = Boolean(lasso) || !part("parent").length;
}

function showOrgans() {
  const focused = part("organs").contains(document.activeElement) && document.activeElement.value;
  part("organs").replaceChildren(...organsIn(scan().labels).map(organ => {
    const button = Object.assign(document.createElement("button"), { value: organ });
    const swatch = document.createElement("i");
    swatch.style.background = colourOf(organ);
    button.append(swatch, nameOf(organ));
    button.setAttribute("aria-pressed", organ === picked);
    button.onclick = () => pick(organ === picked ? null : organ);
    return button;
  }));
  if (focused) part("organs").querySelector(`[value="${focused}"]`)?.focus();
}

function showActions() {
  const { organs } = choice(), names = organs.map(nameOf).join(" and ");
  const hint = tool === "lasso" ? "Draw a line round the points to change" : "Click an organ";
  part("chosen").textContent = !names ? hint : lasso ? `The lassoed part of ${names}` : names;
  part("actions").disabled = !names || scan().leftOut;
  const unused = 1 + Math.max(...allOrgans(), ...data.organs.map(([organ]) => organ));
  const others = allOrgans().filter(organ => organ !== picked);
  fill(part("target"), [...others.map(organ => [organ, nameOf(organ)]), [unused, "a new organ"]]);
  part("move").textContent = lasso ? "Move into" : "Merge into";
  part("reach").textContent =
    lasso ? "also in the scans beside it that have the same mistake" : "also in all later scans";
  for (const name of ["swap", "kind", "parent", "confirm"]) part(name).disabled = Boolean(lasso);
  if (picked !== null) part("kind").value = familyOf(picked).kind;
  showParents();
  if (picked !== null) part("parent").value = familyOf(picked).parent ?? "";
}

const isUnsaved = () => JSON.stringify(steps) !== savedSteps;

function show() {
  const { scans } = plant();
  part("scan").selectedIndex = index;
  part("previous-scan").disabled = index === 0;
  part("next-scan").disabled = index === scans.length - 1;
  part("leave-out").disabled = scan().leftOut || scans.filter(one => !one.leftOut).length < 2;
  part("undo").disabled = part("save").disabled = !steps.length;
  part("saved").hidden = isUnsaved() || !steps.length;
  part("steps").replaceChildren(...steps.map(step =>
    Object.assign(document.createElement("li"), { textContent: inWords(step) })));
  section.querySelectorAll("[data-tool]").forEach(button =>
    button.setAttribute("aria-pressed", button.dataset.tool === tool));
  canvas.style.cursor = { turn: "grab", pan: "move", lasso: "crosshair" }[tool];
  showOrgans();
  showActions();
  draw();
}

function pick(organ, scanIndex = index) {
  [picked, index, lasso] = [organ, scanIndex, null];
  show();
}

function showDoubt(number) {
  const { days, organ, text } = data.doubts[doubtIndex = number];
  const scanIndex = data.scans.findIndex(({ day }) => day === days[0]);
  const where = data.scans[scanIndex].title + (organ === null ? "" : `, ${nameOf(organ)}`);
  const others = data.scans.filter(({ day }) => days.indexOf(day) > 0).map(({ title }) => title);
  part("doubt").textContent = `Doubt ${number + 1} of ${data.doubts.length}. ${where}: ${text}` +
    (others.length ? ` Also: ${others.join(", ")}.` : "");
  part("previous-doubt").disabled = number === 0;
  part("next-doubt").disabled = number === data.doubts.length - 1;
  pick(organ, scanIndex);
}

// Steps

function take(action, details = {}) {
  const step = { do: action, day: scan().day, ...details };
  const here = organsIn(scan().labels);
  const isAsShown = !steps.some(({ carry }) => carry);  // a fit will carry what the page does not
  if (isAsShown && step.organs?.every(organ => here.includes(organ))) {
    step.at = step.organs.map(organ => rounded(ownPlace(scan(), middleOf(scan(), organ)), 2));
  }
  steps.push(step);
  history.push(plantAfter(plant(), step));
  part("onwards").checked = false;
  pick(null);
}

const reach = () => !part("onwards").checked ? {} : lasso ? { carry: true } : { onwards: true };
const target = () => Number(part("target").value);

function undo() {
  if (!steps.length) return;
  const { day } = steps.pop();
  history.pop();
  pick(null, data.scans.findIndex(one => one.day === day));
}

function fileText() {
  const resolved = steps.map(step =>
    step.carry ? { ...step, carry: daysToCarry(step, steps, data.scans) } : step);
  const { growfields_corrections, plant, scans, ids } = data.record;
  const record = { growfields_corrections, plant, steps: [...data.record.steps, ...resolved], scans, ids };
  const line = value => JSON.stringify(value);
  const lines = value => Array.isArray(value) && value.length
    ? `[\n    ${value.map(line).join(",\n    ")}\n  ]` : line(value);
  return `{\n${Object.keys(record).map(key => `  "${key}": ${lines(record[key])}`).join(",\n")}\n}\n`;
}

function save() {
  // The time is in the name, since a browser would rename a second file and spoil the command.
  const time = new Date().toLocaleString("sv").replaceAll(":", "").replace(" ", "_");
  const name = `${data.record.plant.replace(/[^\p{L}\p{N}]+/gu, "_")}_corrections_${time}.json`;
  const href = URL.createObjectURL(new Blob([fileText()], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  part("command").textContent = `${data.command || "growfields fit SCANS -o OUT"} --corrections ${name}`;
  savedSteps = JSON.stringify(steps);
  show();
}

// The view

const DRAG_PIXELS = 5;  // a shorter drag is a click, and a lasso's corners are at least so far apart
const RADIANS_A_PIXEL = 0.01, KEY_PIXELS = 15, ZOOM_STEP = 1.3;

function moveCamera(action, across, down) {
  if (action === "pan") {
    const { scale } = view(canvas);
    camera.pan = [camera.pan[0] + across / scale, camera.pan[1] - down / scale];
  } else {
    camera.turn -= across * RADIANS_A_PIXEL;
    camera.tilt = Math.min(Math.max(camera.tilt + down * RADIANS_A_PIXEL, -Math.PI / 2), Math.PI / 2);
  }
  draw();
}

function zoom(factor) {
  camera.zoom = Math.max(camera.zoom * factor, 0.5);
  draw();
}

function closeLasso() {
  const { centre, right, up, fromPixel } = view(canvas);
  lasso = {
    centre: rounded(ownPlace(scan(), centre), 2),
    axes: [right, up].map(axis => rounded(ownDirection(scan(), axis), 4)),
    outline: withoutNeedlessCorners(path).map(pixel => rounded(fromPixel(pixel), 2)),
  };
  path = [];
  if (!choice().organs.length) lasso = null;
  show();
}

// Drops each corner that lies within a pixel of the line between the last one kept and the next.
function withoutNeedlessCorners(pixels) {
  const kept = [pixels[0]];
  pixels.slice(1).forEach(([x, y], row) => {
    const [x1, y1] = kept.at(-1), [x2, y2] = pixels[(row + 2) % pixels.length];
    const area = Math.abs((x2 - x1) * (y - y1) - (y2 - y1) * (x - x1));
    if (area > Math.hypot(x2 - x1, y2 - y1)) kept.push([x, y]);
  });
  return kept;
}

canvases.forEach((panel, place) => panel.onpointerdown = press => {
  const action = press.shiftKey ? "pan" : tool === "lasso" && panel !== canvas ? "turn" : tool;
  let last = [press.offsetX, press.offsetY], dragged = false;
  if (action === "lasso") path = [last];
  panel.setPointerCapture(press.pointerId);
  panel.onpointermove = ({ offsetX, offsetY }) => {
    const [across, down] = [offsetX - last[0], offsetY - last[1]];
    if (Math.hypot(across, down) < DRAG_PIXELS) return;
    [last, dragged] = [[offsetX, offsetY], true];
    if (action !== "lasso") return moveCamera(action, across, down);
    path.push(last);
    draw();
  };
  panel.onpointerup = panel.onpointercancel = ({ type }) => {
    panel.onpointermove = panel.onpointerup = panel.onpointercancel = null;
    if (path.length > 2) return closeLasso();
    path = [];
    if (dragged || type === "pointercancel" || !beside()[place]) return draw();
    pick(organAt(view(panel), beside()[place], last), index + place - 1);
  };
});
canvas.addEventListener("wheel", event => {
  if (document.activeElement !== canvas) return;  // until it is clicked, the page scrolls
  event.preventDefault();
  zoom(ZOOM_STEP ** -Math.sign(event.deltaY));
});
canvas.onkeydown = event => {
  const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!arrow) return;
  event.preventDefault();
  moveCamera(event.shiftKey ? "pan" : tool, ...arrow.map(way => way * KEY_PIXELS));
};
section.onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (key === "z" && (ctrlKey || metaKey)) undo();
  if (key === "Escape") pick(null);
};

const buttons = {
  "previous-doubt": () => showDoubt(doubtIndex - 1),
  "next-doubt": () => showDoubt(doubtIndex + 1),
  "previous-scan": () => pick(picked, index - 1),
  "next-scan": () => pick(picked, index + 1),
  "zoom-in": () => zoom(ZOOM_STEP),
  "zoom-out": () => zoom(1 / ZOOM_STEP),
  reset: () => { camera = newCamera(); draw(); },
  swap: () => take("swap", { organs: [picked, target()], ...reach() }),
  move: () => take("move", { into: target(), ...choice(), ...reach() }),
  remove: () => take("remove", { ...choice(), ...reach() }),
  "set-kind": () => take("set kind", { organs: [picked], kind: part("kind").value,
    parent: part("parent").value === "" ? null : Number(part("parent").value) }),
  confirm: () => take("confirm", { organs: [picked] }),
  "leave-out": () => take("leave out"),
  undo,
  save,
};
for (const [name, action] of Object.entries(buttons)) part(name)?.addEventListener("click", action);
section.querySelectorAll("[data-tool]").forEach(button =>
  button.onclick = () => { tool = button.dataset.tool; show(); });
part("scan").onchange = () => pick(picked, part("scan").selectedIndex);
part("kind").onchange = showParents;
addEventListener("beforeunload", event => steps.length && isUnsaved() && event.preventDefault());
new ResizeObserver(draw).observe(canvas);
if (data.doubts.length) showDoubt(0);
else pick(null, data.scans.length - 1);
