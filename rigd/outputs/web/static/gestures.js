// Mouse, fingers, wheel and keys, as drags and zooms of the view.

const SLIP_PX = 10; // a click, or a finger that starts or ends a pinch, moves this far by accident
const KEY_STEP_PX = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export function listen(map, view) {
  const pointers = new Map();
  let grip = null; // where a single pointer last held the floor
  let dragging = false;

  function placeOf(event) {
    const box = map.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  map.onpointerdown = (event) => {
    if (event.button !== 0 || event.target.closest("nav")) return;
    map.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, (grip = placeOf(event)));
  };
  map.onpointermove = (event) => {
    const [before, now] = [pointers.get(event.pointerId), placeOf(event)];
    if (!before) return;
    pointers.set(event.pointerId, now);
    const other = [...pointers.values()].find((place) => place !== now);
    if (other) {
      view.zoom(Math.max(distance(now, other), 1) / Math.max(distance(before, other), 1), ...other);
    } else if ((dragging ||= distance(grip, now) > SLIP_PX)) {
      view.drag(now[0] - grip[0], now[1] - grip[1]);
      grip = now;
    }
  };
  map.onpointerup = map.onpointercancel = (event) => {
    pointers.delete(event.pointerId);
    [grip] = pointers.values();
    dragging = false;
  };
  map.onwheel = (event) => {
    event.preventDefault();
    view.zoom(Math.exp(-event.deltaY / 400), ...placeOf(event));
  };
  map.onkeydown = ({ key, ctrlKey, metaKey, altKey }) => {
    if (ctrlKey || metaKey || altKey) return;
    if (key in ARROWS) view.drag(...ARROWS[key].map((sign) => sign * KEY_STEP_PX));
    if (key === "+" || key === "=") view.step(1);
    if (key === "-") view.step(-1);
  };
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
