// What moves: the rig, its trail, and the belief over the marks.

import { byId, set, shape } from "./dom.js";

const TRAIL_MS = 60000;
const TRAIL_STEP_MS = 100;
const TRAIL_SHADES = 6;
const GAP_MS = 1500;
const JUMP_M = 1.5;
const MAX_GLIDE_MS = 250;
const MIN_GLIDE_MS = 80; // fixes that come faster than this look smooth as they are
const VIEW_PX = 56;
const MAX_BELIEFS = 60;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Rig {
  /** The newest fix that had a position, with `at`, when it was sensed. */
  last = null;
  #lost = true;
  #glide = null;
  #drawn = null;
  #trail = [];
  #cameras = [];

  constructor() {
    set(byId("rig"), { visibility: "hidden" });
    byId("trail").replaceChildren();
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
    // Neither the dot nor the trail may suggest a path across a gap or a jump.
    const from = this.last;
    const joined =
      !this.#lost && at - from.at < GAP_MS && Math.hypot(fix.x - from.x, fix.y - from.y) < JUMP_M;
    const start = performance.now();
    const duration = joined && !calm.matches ? Math.min(at - from.at, MAX_GLIDE_MS) : 0;
    this.#glide = duration >= MIN_GLIDE_MS ? { from: this.poseAt(start), start, duration } : null;
    if (from) this.#extendTrail(from, !joined);
    this.last = { ...fix, at, joined };
    this.#lost = false;
  }

  /** Where to draw the rig: on its way from the fix before to the newest, never beyond it. */
  poseAt(now) {
    if (!this.isGliding(now)) return this.last;
    const { from, start, duration } = this.#glide;
    const left = 1 - Math.max(now - start, 0) / duration;
    const { x, y, heading_deg } = this.last;
    const turn = (((from.heading_deg ?? heading_deg) - heading_deg + 900) % 360) - 180;
    return {
      ...this.last,
      x: x + left * (from.x - x),
      y: y + left * (from.y - y),
      heading_deg: heading_deg === null ? null : heading_deg + left * turn,
    };
  }

  /** Whether the newest fix is so far from what is drawn that an eye could tell. */
  hasMoved(view) {
    if (!this.#drawn) return true;
    const { x, y, heading_deg } = this.#drawn;
    const shiftPx = Math.hypot(this.last.x - x, this.last.y - y) * view.pxPerM;
    return shiftPx >= 1 || Math.abs(this.last.heading_deg - heading_deg) >= 1;
  }

  isGliding(now) {
    return this.#glide !== null && now < this.#glide.start + this.#glide.duration;
  }

  draw(view, now, live) {
    if (!this.last) return;
    const pose = (this.#drawn = this.poseAt(now));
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
    this.#drawTrail(view, now, pose);
  }

  #extendTrail(point, endsStroke) {
    const end = this.#trail.at(-1);
    if (!point.joined || endsStroke || point.at - (end?.at ?? -Infinity) >= TRAIL_STEP_MS) {
      this.#trail.push(point);
    }
    while (point.at - this.#trail[0]?.at > TRAIL_MS) this.#trail.shift();
  }

  #drawTrail(view, now, pose) {
    const points = [...this.#trail, pose];
    const strokes = { coarse: Array(TRAIL_SHADES).fill(""), fine: Array(TRAIL_SHADES).fill("") };
    let pen = null;
    points.forEach((point, index) => {
      const shade = Math.floor((Math.max(now - point.at, 0) / TRAIL_MS) * TRAIL_SHADES);
      const drawn = index > 0 && point.joined && shade < TRAIL_SHADES;
      const stroke = drawn ? `${point.status} ${shade}` : null;
      if (drawn) {
        const start = stroke === pen ? "" : `M${pixels(view, points[index - 1])}`;
        strokes[point.status][shade] += `${start}L${pixels(view, point)}`;
      }
      pen = stroke;
    });
    const paths = Object.entries(strokes).flatMap(([status, shades]) =>
      shades.map((d, shade) => ({ d, class: status, "stroke-opacity": 0.8 * 0.7 ** shade })),
    );
    fill(byId("trail"), "path", paths);
  }
}

/** A disc on each likely mark, its area in proportion to the probability. */
export function drawBelief(view, floor, belief) {
  const fullPx = Math.max(0.62 * floor.spacingM * view.pxPerM, 14);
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
