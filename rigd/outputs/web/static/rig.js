// What moves: the rig, its trail, and the belief over the marks.

import { byId, set, shape } from "./dom.js";

const TRAIL_MS = 60000;
const STROKE_MS = 2000;
const AGE_STEP_MS = 10000;
const GAP_MS = 1500;
const JUMP_M = 1.5;
const VIEW_PX = 56;
const MAX_BELIEFS = 60;
const MAX_SPACING_M = 2; // a walked site may have only its few stops for marks
const TRAIL_LAYERS = ["trail-halo", "trail"];

export class Rig {
  /** The newest fix that had a position, with `at`, when it was sensed. */
  last = null;
  #lost = true;
  #drawn = null;
  // Short strokes, so that a step repaints only the newest of them.
  #strokes = [];
  #cameras = [];

  constructor() {
    set(byId("rig"), { visibility: "hidden" });
    for (const layer of TRAIL_LAYERS) byId(layer).replaceChildren();
  }

  setCameras(cameras) {
    this.#cameras = cameras.map(({ name, yaw_deg, fov_deg }) => {
      const half = (fov_deg * Math.PI) / 360;
      const [x, y] = [VIEW_PX * Math.cos(half), VIEW_PX * Math.sin(half)];
      const d = `M0 0 ${x} ${-y}A${VIEW_PX} ${VIEW_PX} 0 0 1 ${x} ${y}Z`;
      return { name, wedge: shape("path", { d, transform: `rotate(${-yaw_deg})` }) };
    });
    byId("views").replaceChildren(...this.#cameras.map((camera) => camera.wedge));
  }

  move(fix, at) {
    if (fix.x === null) {
      this.#lost = true;
      return;
    }
    // The trail must not suggest a path across a gap or a jump.
    const from = this.last;
    const joined =
      !this.#lost && at - from.at < GAP_MS && Math.hypot(fix.x - from.x, fix.y - from.y) < JUMP_M;
    this.last = { ...fix, at };
    if (joined) this.#extendTrail(from, this.last);
    this.#lost = false;
  }

  /** Whether the newest fix is so far from what is drawn that an eye could tell. */
  hasMoved(view) {
    if (!this.#drawn) return true;
    const { x, y, heading_deg } = this.#drawn;
    const shiftPx = Math.hypot(this.last.x - x, this.last.y - y) * view.pxPerM;
    return shiftPx >= 1 || Math.abs(this.last.heading_deg - heading_deg) >= 1;
  }

  draw(view, now, live) {
    if (!this.last) return;
    const pose = (this.#drawn = this.last);
    set(byId("live"), { class: live ? "" : "old" });
    set(byId("rig"), {
      visibility: "visible",
      class: live ? "" : "old",
      transform: `translate(${pixels(view, pose)})`,
    });
    set(byId("radius"), { r: ((pose.radius95_m ?? 0) * view.pxPerM).toFixed(1) });
    set(byId("heading"), {
      display: pose.heading_deg === null ? "none" : "inline",
      transform: `rotate(${(-pose.heading_deg).toFixed(1)})`,
    });
    for (const { name, wedge } of this.#cameras) {
      set(wedge, { class: pose.sensors.includes(name) ? "" : "unused" });
    }
    this.#drawTrail(view, now);
  }

  #extendTrail(from, to) {
    const stroke = this.#strokes.at(-1);
    const goesOn = stroke?.points.at(-1) === from && stroke.status === to.status;
    if (goesOn && to.at - stroke.points[0].at < STROKE_MS) {
      stroke.points.push(to);
    } else {
      const paths = TRAIL_LAYERS.map((id) => byId(id).appendChild(shape("path", { class: to.status })));
      this.#strokes.push({ paths, status: to.status, points: [from, to] });
    }
  }

  #drawTrail(view, now) {
    while (now - this.#strokes[0]?.points.at(-1).at > TRAIL_MS) {
      for (const path of this.#strokes.shift().paths) path.remove();
    }
    for (const { paths, points } of this.#strokes) {
      const age = Math.floor(now / AGE_STEP_MS) - Math.floor(points[0].at / AGE_STEP_MS);
      const d = `M${points.map((point) => pixels(view, point)).join("L")}`;
      // It thins with age. Were it to fade, a floor plan would swallow it.
      const width = 3.6 * 0.86 ** age;
      set(paths[0], { d, "stroke-width": width + 4 });
      set(paths[1], { d, "stroke-width": width });
    }
  }
}

/** A disc on each likely mark, its area in proportion to the probability. */
export function drawBelief(view, floor, belief) {
  const fullPx = Math.max(0.62 * Math.min(floor.spacingM, MAX_SPACING_M) * view.pxPerM, 14);
  const discs = Object.entries(belief?.marks ?? {})
    .filter(([id]) => floor.marks.has(id))
    .sort((a, b) => b[1] - a[1])
    .slice(0, MAX_BELIEFS)
    .map(([id, probability]) => {
      const [cx, cy] = pixels(view, floor.marks.get(id));
      return { cx, cy, r: (fullPx * Math.sqrt(probability)).toFixed(1), class: "belief" };
    });
  fill(byId("belief"), "circle", discs);
}

function pixels(view, { x, y }) {
  return view.toScreen(x, y).map((value) => value.toFixed(1));
}

/** Give a layer one shape for each set of attributes, reusing those that it has. */
function fill(layer, tag, shapes) {
  while (layer.children.length > shapes.length) layer.lastChild.remove();
  while (layer.children.length < shapes.length) layer.append(shape(tag, {}));
  shapes.forEach((attributes, index) => set(layer.children[index], attributes));
}
