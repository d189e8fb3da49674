// Labels give way to each other: each takes the first of its places that is still free, or is left
// out. So what matters most asks first.

import { shape } from "./dom.js";

const CELL_PX = 2;
const LINE_HEIGHT = 1.2;
const ROOM_INSET_PX = 3;
const ROOM_STEPS = 24; // places tried along each side of a room
const MAX_LINES = 3;
const SIDES = [[0, 1], [0, -1], [1, 0], [-1, 0], [1, 1], [-1, 1], [1, -1], [-1, -1]];

const canvas = document.createElement("canvas").getContext("2d");
const family = getComputedStyle(document.body).fontFamily;
const widths = new Map();

/** A box is [left, top, right, bottom] on the screen. */
export const boxRound = ([x, y], reach) => [x - reach, y - reach, x + reach, y + reach];
export const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

export class Labels {
  #columns;
  #taken;

  constructor({ width, height }) {
    Object.assign(this, { width, height });
    this.#columns = Math.ceil(width / CELL_PX);
    this.#taken = new Uint8Array(this.#columns * Math.ceil(height / CELL_PX));
  }

  keepClear(box) {
    const [from, first, to, last] = this.#cellsOf(box);
    for (let row = first; row < last; row++) {
      this.#taken.fill(1, row * this.#columns + from, row * this.#columns + to);
    }
  }

  /** Next to a symbol, at one of these distances from its centre. Gives `{ node, box }` or null. */
  beside([x, y], distances, text, font, sides = SIDES) {
    const [width, height] = measure([text], font);
    const corners = distances.flatMap((distance) =>
      sides.map(([right, down]) => {
        const gap = distance / Math.hypot(right, down);
        return [x + right * gap + ((right - 1) * width) / 2, y + down * gap + ((down - 1) * height) / 2];
      }),
    );
    const box = corners.map(([l, t]) => [l, t, l + width, t + height]).find((b) => this.#isFree(b));
    return box ? this.#write([text], font, box) : null;
  }

  /** Whole, in the part of an outline that is on the screen, and near its top left. */
  inside(outline, text, fonts) {
    const room = new Path2D(`M${outline.join("L")}Z`);
    const [xs, ys] = [0, 1].map((axis) => outline.map((corner) => corner[axis]));
    for (const font of fonts) {
      for (const lines of wrappings(text)) {
        const [width, height] = measure(lines, font);
        const lefts = starts(xs, this.width, width);
        for (const top of starts(ys, this.height, height)) {
          for (const left of lefts) {
            const box = [left, top, left + width, top + height];
            if (this.#isFree(box) && holds(room, box)) return this.#write(lines, font, box);
          }
        }
      }
    }
    return null;
  }

  #isFree(box) {
    if (box[0] < 0 || box[1] < 0 || box[2] > this.width || box[3] > this.height) return false;
    const [from, first, to, last] = this.#cellsOf(box);
    for (let row = first; row < last; row++) {
      for (let column = from; column < to; column++) {
        if (this.#taken[row * this.#columns + column]) return false;
      }
    }
    return true;
  }

  #cellsOf([left, top, right, bottom]) {
    const low = (at) => Math.floor(Math.max(at, 0) / CELL_PX);
    const high = (at, size) => Math.ceil(Math.min(Math.max(at, 0), size) / CELL_PX);
    return [low(left), low(top), high(right, this.width), high(bottom, this.height)];
  }

  #write(lines, { size, weight }, box) {
    this.keepClear(box);
    const x = (box[0] + box[2]) / 2;
    const spans = lines.map((line, index) =>
      shape("tspan", { x, y: box[1] + (index + 0.78) * LINE_HEIGHT * size }, line),
    );
    return { node: shape("text", { "font-size": size, "font-weight": weight }, ...spans), box };
  }
}

function measure(lines, { size, weight }) {
  const widthOf = (line) => {
    const key = `${weight} ${size} ${line}`;
    if (!widths.has(key)) {
      canvas.font = `${weight} ${size}px ${family}`;
      widths.set(key, canvas.measureText(line).width);
    }
    return widths.get(key);
  };
  return [Math.max(...lines.map(widthOf)) + CELL_PX, lines.length * LINE_HEIGHT * size];
}

/** The text on one line, then on more. */
function wrappings(text) {
  const words = text.split(/(?<=[\s_/-])/);
  return Array.from({ length: Math.min(words.length, MAX_LINES) }, (_, breaks) => {
    const end = (line) => Math.round((line * words.length) / (breaks + 1));
    return Array.from({ length: breaks + 1 }, (_, n) => words.slice(end(n), end(n + 1)).join(""));
  });
}

/** Where something of this length may start, along one axis of a room and of the screen. */
function starts(coordinates, screen, length) {
  const first = Math.max(Math.min(...coordinates), 0) + ROOM_INSET_PX;
  const slack = Math.min(Math.max(...coordinates), screen) - ROOM_INSET_PX - length - first;
  const steps = Math.min(Math.ceil(slack / CELL_PX), ROOM_STEPS);
  return slack < 0 ? [] : Array.from({ length: steps + 1 }, (_, n) => first + (slack * n) / (steps || 1));
}

function holds(room, [left, top, right, bottom]) {
  const xs = [left, (left + right) / 2, right];
  return xs.every((x) => canvas.isPointInPath(room, x, top) && canvas.isPointInPath(room, x, bottom));
}
