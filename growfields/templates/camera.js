// A camera that circles a point, moved by mouse, touch and keys. Plotly's own cannot be moved by
// keys or by two fingers, and is reset by each new frame of an animation.
function orbitCamera(stage, onMove, onTap) {
  const HALF_VIEW = Math.tan(Math.PI / 8);  // Plotly sees 45° from top to bottom
  const STEEPEST = 1.5, TURN_PER_PIXEL = 0.008;  // radians
  const ZOOMS = [0.25, 30], TAP_PIXELS = 5, KEY_PIXELS = 24, KEY_ZOOM = 1.25;
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const plus = (a, b, times = 1) => a.map((value, k) => value + times * b[k]);
  const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  const vector = ({ x = 0, y = 0, z = 0 }) => [x, y, z];
  let home, centre, azimuth, elevation, zoom;

  function reset() {
    centre = vector(home.center);
    const [x, y, z] = plus(vector(home.eye), centre, -1);
    [azimuth, elevation, zoom] = [Math.atan2(y, x), Math.atan2(z, Math.hypot(x, y)), 1];
    onMove();
  }
  function view() {
    const [cosA, sinA] = [Math.cos(azimuth), Math.sin(azimuth)];
    const [cosE, sinE] = [Math.cos(elevation), Math.sin(elevation)];
    const back = [cosE * cosA, cosE * sinA, sinE];
    const stepBack = Math.max(1, home.aspect * stage.clientHeight / stage.clientWidth);
    const distance = Math.hypot(...plus(vector(home.eye), vector(home.center), -1)) * stepBack / zoom;
    const up = [-sinE * cosA, -sinE * sinA, cosE];
    return { back, up, right: [-sinA, cosA, 0], distance, eye: plus(centre, back, distance) };
  }
  function turn(across, down) {
    azimuth -= TURN_PER_PIXEL * across;
    elevation = clamp(elevation + TURN_PER_PIXEL * down, -STEEPEST, STEEPEST);
    onMove();
  }
  function pan(across, down) {
    const { right, up, distance } = view(), pixel = 2 * HALF_VIEW * distance / stage.clientHeight;
    centre = plus(plus(centre, right, -across * pixel), up, down * pixel);
    onMove();
  }
  function zoomBy(factor) {
    zoom = clamp(zoom * factor, ...ZOOMS);
    onMove();
  }

  const pointers = new Map();
  let travelled = 0;
  stage.addEventListener("pointerdown", (event) => {
    travelled = pointers.size || event.button ? Infinity : 0;
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    stage.setPointerCapture(event.pointerId);
  });
  stage.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const before = pointers.get(event.pointerId), now = [event.clientX, event.clientY];
    const [across, down] = plus(now, before, -1);
    const other = [...pointers.values()].find((place) => place !== before);
    pointers.set(event.pointerId, now);
    travelled += Math.hypot(across, down);
    if (other) {
      const gap = (place) => Math.hypot(...plus(place, other, -1)) + 1;
      zoomBy(gap(now) / gap(before));
      pan(across / 2, down / 2);
    } else (event.shiftKey || event.buttons > 1 ? pan : turn)(across, down);
  });
  stage.addEventListener("pointerup", (event) => {
    const { left, top } = stage.getBoundingClientRect();
    if (pointers.delete(event.pointerId) && travelled < TAP_PIXELS)
      onTap(event.clientX - left, event.clientY - top);
  });
  stage.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  stage.addEventListener("contextmenu", (event) => event.preventDefault());
  stage.addEventListener("wheel", (event) => {
    // Until the plant is clicked, the wheel scrolls the page. A trackpad's pinch comes with Ctrl.
    if (document.activeElement !== stage && !event.ctrlKey) return;
    event.preventDefault();
    zoomBy(Math.exp(-clamp(event.deltaY, -60, 60) / 300));
  }, { passive: false });

  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const zoomIn = () => zoomBy(KEY_ZOOM), zoomOut = () => zoomBy(1 / KEY_ZOOM);
  const KEYS = { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: reset };
  stage.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS)
      (event.shiftKey ? pan : turn)(...ARROWS[event.key].map((way) => KEY_PIXELS * way));
    else if (event.key in KEYS) KEYS[event.key]();
    else return;
    event.preventDefault();
  });

  return {
    zoomIn, zoomOut, reset,
    // `camera` is Plotly's, and holds the plant in a picture `aspect` times as wide as high.
    setHome(camera, aspect) {
      home = { ...camera, aspect };
      reset();
    },
    forPlotly() {
      const named = ([x, y, z]) => ({ x, y, z });
      return { eye: named(view().eye), center: named(centre), up: named([0, 0, 1]) };
    },
    // A function from a place in Plotly's units to its column, row and depth on the stage.
    projection() {
      const { eye, right, up, back } = view(), { clientWidth: width, clientHeight: height } = stage;
      return (place) => {
        const offset = plus(place, eye, -1), depth = -dot(offset, back);
        const pixels = height / (2 * HALF_VIEW * depth);
        return [width / 2 + pixels * dot(offset, right), height / 2 - pixels * dot(offset, up), depth];
      };
    },
  };
}
