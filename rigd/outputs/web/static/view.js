// Which part of the floor is on the screen.

import { byId, set } from "./dom.js";
import { listen } from "./gestures.js";

const MARGIN_SHARE = 0.05;
const CONTROLS_PX = 44;
const MAX_PX_PER_M = 2000;
const ZOOM_STEP = 1.5;

export class View {
  width = 1;
  height = 1;
  pxPerM = 1;
  #centre = [0, 0];
  #bounds = [0, 0, 10, 10];
  #fitted = true;
  #following = false;
  #target = null;

  constructor(map, onChange) {
    this.map = map;
    this.onChange = onChange;
    new ResizeObserver(() => this.#resize()).observe(map);
    listen(map, this);
    byId("zoom-in").onclick = () => this.step(1);
    byId("zoom-out").onclick = () => this.step(-1);
    byId("fit").onclick = () => this.#fit();
    byId("follow").onclick = () => {
      this.#follow(!this.#following);
      if (this.#following && this.#fitted && this.#target) this.step(2);
      this.#centreOnTarget();
    };
  }

  toScreen(x, y) {
    return [
      this.width / 2 + (x - this.#centre[0]) * this.pxPerM,
      this.height / 2 - (y - this.#centre[1]) * this.pxPerM,
    ];
  }

  toFloor(left, top) {
    return [
      this.#centre[0] + (left - this.width / 2) / this.pxPerM,
      this.#centre[1] - (top - this.height / 2) / this.pxPerM,
    ];
  }

  /** Left, bottom, right and top of all that there is to see. */
  setBounds(bounds) {
    this.#bounds = bounds;
    this.#resize();
  }

  /** While following, keep this place in the middle part of the screen. */
  keepInSight(x, y) {
    this.#target = [x, y];
    if (!this.#following) return;
    const [left, top] = this.toScreen(x, y);
    const beyond = (at, size) => Math.min(Math.max(at, 0.35 * size), 0.65 * size) - at;
    const shift = [beyond(left, this.width), beyond(top, this.height)];
    if (Math.hypot(...shift) >= 1) this.#shift(...shift);
  }

  drag(right, down) {
    this.#follow(false);
    this.#shift(right, down);
  }

  /** About a place on the screen or, while following, about the rig. */
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    if (this.#following && this.#target) [left, top] = this.toScreen(...this.#target);
    const anchor = this.toFloor(left, top);
    this.pxPerM = Math.min(Math.max(this.pxPerM * factor, this.#fittingPxPerM / 2), MAX_PX_PER_M);
    const [movedLeft, movedTop] = this.toScreen(...anchor);
    this.#shift(left - movedLeft, top - movedTop);
  }

  step(steps) {
    this.zoom(ZOOM_STEP ** steps);
  }

  get #fittingPxPerM() {
    const [left, bottom, right, top] = this.#bounds;
    const usable = 1 - 2 * MARGIN_SHARE;
    const height = Math.max(this.height - CONTROLS_PX, 1);
    return usable * Math.min(this.width / (right - left), height / (top - bottom));
  }

  #resize() {
    this.width = Math.max(this.map.clientWidth, 1);
    this.height = Math.max(this.map.clientHeight, 1);
    if (this.#fitted && !this.#following) this.#fit();
    this.onChange();
  }

  #fit() {
    const [left, bottom, right, top] = this.#bounds;
    this.#follow(false);
    this.#fitted = true;
    this.pxPerM = this.#fittingPxPerM;
    this.#centre = [(left + right) / 2, (bottom + top - CONTROLS_PX / this.pxPerM) / 2];
    this.onChange();
  }

  #follow(on) {
    this.#following = on;
    set(byId("follow"), { "aria-pressed": on });
  }

  #centreOnTarget() {
    if (!this.#following || !this.#target) return;
    const [left, top] = this.toScreen(...this.#target);
    this.#shift(this.width / 2 - left, this.height / 2 - top);
  }

  #shift(right, down) {
    this.#centre = this.toFloor(this.width / 2 - right, this.height / 2 - down);
    this.#fitted = false;
    this.onChange();
  }
}
