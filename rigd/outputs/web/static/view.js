// Which part of the floor is on the screen, and the gestures that change it.

import { byId, set } from "./dom.js";

const MARGIN_SHARE = 0.05;
const CONTROLS_PX = 44;
const MAX_PX_PER_M = 2000;
const ZOOM_STEP = 1.5;
const KEY_STEP_PX = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class View {
  width = 1;
  height = 1;
  pxPerM = 1;
  #centre = [0, 0];
  #bounds = [0, 0, 10, 10];
  #fitted = true;
  #following = false;
  #pointers = new Map();

  constructor(map, onChange) {
    this.map = map;
    this.onChange = onChange;
    new ResizeObserver(() => this.#resize()).observe(map);
    this.#listen();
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
    if (!this.#following) return;
    const [left, top] = this.toScreen(x, y);
    const beyond = (at, size) => Math.min(Math.max(at, 0.35 * size), 0.65 * size) - at;
    const shift = [beyond(left, this.width), beyond(top, this.height)];
    if (Math.hypot(...shift) >= 1) this.#shift(...shift);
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
    if (this.#fitted) this.#fit();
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

  #shift(right, down) {
    this.#centre = this.toFloor(this.width / 2 - right, this.height / 2 - down);
    this.#fitted = false;
    this.onChange();
  }

  #drag(right, down) {
    this.#follow(false);
    this.#shift(right, down);
  }

  #zoom(factor, left = this.width / 2, top = this.height / 2) {
    const anchor = this.toFloor(left, top);
    this.pxPerM = Math.min(Math.max(this.pxPerM * factor, this.#fittingPxPerM / 4), MAX_PX_PER_M);
    const [movedLeft, movedTop] = this.toScreen(...anchor);
    this.#shift(left - movedLeft, top - movedTop);
  }

  #placeOf(event) {
    const box = this.map.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  #onPointerMove(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const now = this.#placeOf(event);
    this.#pointers.set(event.pointerId, now);
    const other = [...this.#pointers.values()].find((place) => place !== now);
    if (other) {
      const gap = ([left, top]) => Math.max(Math.hypot(left - other[0], top - other[1]), 1);
      this.#zoom(gap(now) / gap(before), ...other);
    } else {
      this.#drag(now[0] - before[0], now[1] - before[1]);
    }
  }

  #onKey({ key, ctrlKey, metaKey, altKey }) {
    if (ctrlKey || metaKey || altKey) return;
    if (key in ARROWS) this.#drag(...ARROWS[key].map((sign) => sign * KEY_STEP_PX));
    if (key === "+" || key === "=") this.#zoom(ZOOM_STEP);
    if (key === "-") this.#zoom(1 / ZOOM_STEP);
  }

  #listen() {
    const map = this.map;
    map.onpointerdown = (event) => {
      if (event.button !== 0 || event.target.closest("nav")) return;
      map.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, this.#placeOf(event));
    };
    map.onpointermove = (event) => this.#onPointerMove(event);
    map.onpointerup = map.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    map.onkeydown = (event) => this.#onKey(event);
    map.onwheel = (event) => {
      event.preventDefault();
      this.#zoom(Math.exp(-event.deltaY / 400), ...this.#placeOf(event));
    };
    byId("zoom-in").onclick = () => this.#zoom(ZOOM_STEP);
    byId("zoom-out").onclick = () => this.#zoom(1 / ZOOM_STEP);
    byId("fit").onclick = () => this.#fit();
    byId("follow").onclick = () => {
      this.#follow(!this.#following);
      if (this.#following && this.#fitted) this.#zoom(ZOOM_STEP ** 2);
      this.onChange();
    };
  }
}
