// The scans and their labels. prepare/correcting.py takes the same steps on the full scans.
const IGNORE = -1;
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const minus = (a, b) => a.map((value, axis) => value - b[axis]);
const rounded = (values, digits) => values.map(value => +value.toFixed(digits));

function unpack(scan) {
  const bytes = Uint8Array.from(atob(scan.points), letter => letter.charCodeAt());
  const points = Array.from(new Uint32Array(bytes.buffer), word =>
    scan.low.map((low, axis) => low + scan.step * (word >> 10 * axis & 1023)));
  const labels = scan.counts.flatMap(([organ, count]) => Array(count).fill(organ));
  return { ...scan, points, labels, leftOut: false };
}

// From the plant frame to a scan's own coordinates.
const ownDirection = (scan, direction) => scan.rotation.map(row => dot(row, direction));
const ownPlace = (scan, place) =>
  ownDirection(scan, place).map((value, axis) => value + scan.translation[axis]);

const organsIn = labels => [...new Set(labels)].filter(id => id !== IGNORE).sort((a, b) => a - b);

// The point of an organ that is nearest to its centre.
function middleOf(scan, organ) {
  const own = scan.points.filter((_, row) => scan.labels[row] === organ);
  const centre = [0, 1, 2].map(axis => own.reduce((sum, p) => sum + p[axis], 0) / own.length);
  const gaps = own.map(point => Math.hypot(...minus(point, centre)));
  return own[gaps.indexOf(Math.min(...gaps))];
}

function lassoHolds({ centre, axes, outline }, place) {
  const [x, y] = axes.map(axis => dot(axis, minus(place, centre)));
  const crossings = outline.filter(([x1, y1], corner) => {
    const [x2, y2] = outline.at(corner - 1);
    return (y1 > y) !== (y2 > y) && x < x1 + (y - y1) * (x2 - x1) / (y2 - y1);
  });
  return crossings.length % 2 === 1;
}

// For each point of a scan, whether it is of these organs and inside the lasso, if there is one.
const chosenPoints = (scan, { organs, lasso }) => scan.labels.map((label, row) =>
  organs.includes(label) && (!lasso || lassoHolds(lasso, ownPlace(scan, scan.points[row]))));

function scanAfter(scan, step) {
  if (scan.day !== step.day && !(step.onwards && scan.day > step.day)) return scan;
  if (step.do === "leave out") return { ...scan, leftOut: true };
  const relabel = {
    swap: label => step.organs[0] + step.organs[1] - label,
    move: () => step.into,
    remove: () => IGNORE,
  }[step.do];
  if (!relabel) return scan;
  const chosen = chosenPoints(scan, step);
  return { ...scan, labels: scan.labels.map((label, row) => chosen[row] ? relabel(label) : label) };
}

// A plant is its scans, and the kind and parent of each organ. A step makes a new plant.
function plantAfter({ scans, family }, step) {
  family = new Map(family);
  if (step.do === "set kind") family.set(step.organs[0], { kind: step.kind, parent: step.parent });
  return { scans: scans.map(scan => scanAfter(scan, step)), family };
}

// The days on either side of a lasso, up to the first that has a lasso of its own. The page does
// not show what a fit will carry, so nothing is carried to a scan that was corrected by eye.
function daysToCarry(step, steps, scans) {
  const byEye = steps.filter(other => other.lasso || other.do === "confirm").map(({ day }) => day);
  const blocked = day => byEye.some(other =>
    other !== step.day && (other - step.day) * (day - other) >= 0);
  return scans.map(scan => scan.day).filter(day => day !== step.day && !blocked(day));
}
