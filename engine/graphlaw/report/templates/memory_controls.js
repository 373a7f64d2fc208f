// Moving about the memory map by mouse, touch and keyboard.

const ZOOM = 2;
const PAN = 0.2;

/** The buttons, with their keys. */
const MOVES = [
  ["Zoom in", "+", (plot) => plot.zoom(ZOOM, ZOOM)],
  ["Zoom out", "-", (plot) => plot.zoom(1 / ZOOM, 1 / ZOOM)],
  ["Stretch time", "t", (plot) => plot.zoom(ZOOM, 1)],
  ["Go to the peak", "p", (plot) => plot.show(plot.map.peak_time - 20, 41, 0, plot.ceiling)],
  ["Show all", "0", (plot) => plot.show(0, Infinity, 0, Infinity)],
];
const KEYS = new Map([
  ...MOVES.map(([, key, move]) => [key, move]),
  ["=", MOVES[0][2]],
  ["ArrowLeft", (plot) => plot.pan(-PAN, 0)],
  ["ArrowRight", (plot) => plot.pan(PAN, 0)],
  ["ArrowUp", (plot) => plot.pan(0, PAN)],
  ["ArrowDown", (plot) => plot.pan(0, -PAN)],
]);

/** `listener` has `moved()`, `point(x, y)` and `pick(x, y)`. Returns the buttons. */
function control(plot, listener) {
  const { canvas } = plot;
  let drag = null;

  function perform(move) {
    move(plot);
    listener.moved();
  }

  canvas.onkeydown = (event) => {
    if (!isPlain(event) || !KEYS.has(event.key)) return;
    event.preventDefault();
    perform(KEYS.get(event.key));
  };
  // A plain wheel scrolls the page. A pinch on a touchpad arrives as the wheel with Ctrl.
  canvas.onwheel = (event) => {
    if (isPlain(event)) return;
    event.preventDefault();
    const factor = ZOOM ** clamp(-event.deltaY / 100, -1, 1);
    perform(() => plot.zoom(factor, factor, (event.offsetX - AXIS.left) / plot.width, 1 - (event.offsetY - AXIS.top) / plot.height));
  };
  canvas.onpointerdown = (event) => {
    drag = { x: event.offsetX, y: event.offsetY, distance: 0 };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
    if (!drag) return listener.point(x, y);
    perform(() => plot.pan((drag.x - x) / plot.width, (y - drag.y) / plot.height));
    drag = { x, y, distance: drag.distance + Math.hypot(drag.x - x, drag.y - y) };
  };
  canvas.onpointerup = ({ offsetX, offsetY }) => {
    if (drag?.distance < 5) listener.pick(offsetX, offsetY);
    drag = null;
  };
  canvas.onpointercancel = () => (drag = null);
  canvas.onpointerleave = () => listener.point(-Infinity, -Infinity);
  return MOVES.map(([name, key, move]) => html("button", { title: `Key: ${key}`, onclick: () => perform(move) }, name));
}
