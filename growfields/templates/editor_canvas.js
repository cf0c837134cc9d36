// Draws a scan as shaded dots, without perspective, so that a lasso is a straight cut.
const FILL = 0.86;  // share of a panel that the plant takes up before zooming
const newCamera = () => ({ turn: 0.5, tilt: 0.4, zoom: 1, pan: [0, 0] });

// How `scans` appear on a canvas. All of them fit, so the three panels can share one centre.
function viewOf(canvas, camera, scans) {
  const [cosTurn, sinTurn] = [Math.cos(camera.turn), Math.sin(camera.turn)];
  const [cosTilt, sinTilt] = [Math.cos(camera.tilt), Math.sin(camera.tilt)];
  const right = [cosTurn, sinTurn, 0];
  const up = [-sinTurn * sinTilt, cosTurn * sinTilt, cosTilt];
  const towards = [sinTurn * cosTilt, -cosTurn * cosTilt, sinTilt];
  const points = scans.flatMap(scan => scan.points);
  const [[x, width], [y, height], [, depth]] = [right, up, towards].map(axis => {
    const along = points.map(point => dot(point, axis));
    const low = along.reduce((a, b) => Math.min(a, b)), high = along.reduce((a, b) => Math.max(a, b));
    return [(low + high) / 2, high - low || 1];
  });
  const { clientWidth, clientHeight } = canvas;
  const scale = camera.zoom * FILL * Math.min(clientWidth / width, clientHeight / height);
  const middle = [x - camera.pan[0], y - camera.pan[1]];
  return {
    right, up, towards, scale, size: Math.max(width, height, depth),
    centre: right.map((_, axis) => middle[0] * right[axis] + middle[1] * up[axis]),
    toPixel: point => [
      clientWidth / 2 + scale * (dot(point, right) - middle[0]),
      clientHeight / 2 - scale * (dot(point, up) - middle[1]),
    ],
    fromPixel: ([across, down]) => [(across - clientWidth / 2) / scale, (clientHeight / 2 - down) / scale],
  };
}

function blankPen(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

// `chosen` says for each point whether it stands out; null draws all alike.
function drawScan(pen, view, scan, chosen, colourOf) {
  const rows = [...scan.points.keys()].filter(row => scan.labels[row] !== IGNORE);
  const nearness = scan.points.map(point => dot(point, view.towards));
  rows.sort((a, b) => nearness[a] - nearness[b]);
  const spacing = view.scale * view.size / Math.sqrt(scan.points.length) / 4;  // pixels, roughly
  const radius = Math.min(Math.max(spacing, 1.1), 4);
  rows.forEach((row, rank) => {
    const faint = scan.leftOut || (chosen && !chosen[row]);
    pen.globalAlpha = (faint ? 0.4 : 1) * (0.6 + 0.4 * rank / rows.length);
    pen.fillStyle = colourOf(scan.labels[row]);
    pen.beginPath();
    pen.arc(...view.toPixel(scan.points[row]), faint ? 0.75 * radius : radius, 0, 2 * Math.PI);
    pen.fill();
  });
  pen.globalAlpha = 1;
  Object.assign(pen, { font: "bold 13px system-ui, sans-serif", textAlign: "center", lineWidth: 3,
    textBaseline: "middle", lineJoin: "round", strokeStyle: "#fff", fillStyle: "#111" });
  for (const organ of organsIn(scan.labels)) {
    const pixel = view.toPixel(middleOf(scan, organ));
    pen.strokeText(organ, ...pixel);
    pen.fillText(organ, ...pixel);
  }
}

function drawOutline(pen, pixels) {
  Object.assign(pen, { strokeStyle: "#e8590c", lineWidth: 2 });
  pen.beginPath();
  pixels.forEach(pixel => pen.lineTo(...pixel));
  pen.closePath();
  pen.stroke();
}

const PICK_PIXELS = 14;  // a click this near to a point picks its organ

function organAt(view, scan, [x, y]) {
  let organ = null, nearest = PICK_PIXELS;
  scan.points.forEach((point, row) => {
    const [across, down] = view.toPixel(point), gap = Math.hypot(across - x, down - y);
    if (gap < nearest && scan.labels[row] !== IGNORE) [organ, nearest] = [scan.labels[row], gap];
  });
  return organ;
}
