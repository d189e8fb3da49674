// What stands still: plan, rooms, marks, transmitters and the scale.

import { byId, set, shape, write } from "./dom.js";

const MIN_SPAN_M = 4;
const MIN_GRID_PX = 40;
const LABEL_SPACING_PX = 42;
const OFF_SCREEN_PX = 40;
const LETTER_PX = 7;

export class Floor {
  #masts = new Map();

  constructor(site) {
    this.site = site;
    this.marks = new Map(site.marks.map((mark) => [mark.id, mark]));
    this.spacingM = typicalSpacing(site.marks);
    if (site.plan) set(byId("plan"), { href: site.plan.url });
    else byId("plan").removeAttribute("href");
  }

  get bounds() {
    const { rooms, marks, transmitters, plan } = this.site;
    const places = [
      ...rooms.flatMap((room) => room.outline),
      ...marks.map((mark) => [mark.x, mark.y]),
      ...transmitters.filter((t) => t.position).map((t) => t.position),
      ...(plan ? [plan.extent.slice(0, 2), plan.extent.slice(2)] : []),
    ];
    const [[left, right], [bottom, top]] = [0, 1].map((axis) => {
      const values = places.map((place) => place[axis]).sort((a, b) => a - b);
      const [low, high] = [values[0] ?? 0, values.at(-1) ?? 0];
      const padding = Math.max(MIN_SPAN_M - (high - low), 0) / 2;
      return [low - padding, high + padding];
    });
    return [left, bottom, right, top];
  }

  draw(view) {
    this.#drawPlan(view);
    this.#drawRooms(view);
    this.#drawMarks(view);
    this.#drawTransmitters(view);
    drawGrid(view);
  }

  showHealth(sensors) {
    for (const [name, mast] of this.#masts) {
      const sensor = sensors.find((s) => s.kind === "transmitter" && s.name === name);
      set(mast, { class: healthClass(sensor) });
    }
  }

  #drawPlan(view) {
    if (!this.site.plan) return;
    const [left, bottom, right, top] = this.site.plan.extent;
    const [x, y] = view.toScreen(left, top);
    const [width, height] = [right - left, top - bottom].map((side) => side * view.pxPerM);
    set(byId("plan"), { x, y, width, height });
  }

  #drawRooms(view) {
    const outlines = this.site.rooms.map((room) => room.outline.map((p) => view.toScreen(...p)));
    for (const layer of ["rooms", "walls"]) {
      byId(layer).replaceChildren(...outlines.map((points) => shape("polygon", { points })));
    }
    const names = outlines.map((points, index) => {
      const [left, top] = points.reduce((a, b) => (a[0] + a[1] <= b[0] + b[1] ? a : b));
      const room = Math.max(...points.map(([x]) => x)) - left - 12;
      const name = shorten(this.site.rooms[index].name, Math.floor(room / LETTER_PX));
      return shape("text", { x: left + 7, y: top + 16 }, name);
    });
    byId("room-names").replaceChildren(...names);
  }

  #drawMarks(view) {
    const spacingPx = this.spacingM * view.pxPerM;
    const radius = Math.min(Math.max(spacingPx / 14, 1.2), 3);
    const nodes = [];
    for (const { id, x, y, takes } of this.site.marks) {
      const [cx, cy] = view.toScreen(x, y);
      if (Math.min(cx, cy, view.width - cx, view.height - cy) < -OFF_SCREEN_PX) continue;
      const look = takes ? { class: "mark", r: radius } : { class: "mark missing", r: radius + 1 };
      const tip = shape("title", {}, `${id}: ${takes} ${takes === 1 ? "take" : "takes"}`);
      nodes.push(shape("circle", { cx, cy, ...look }, tip));
      if (spacingPx >= LABEL_SPACING_PX) {
        nodes.push(shape("text", { x: cx, y: cy + 15 }, shorten(id, spacingPx / LETTER_PX)));
      }
    }
    byId("marks").replaceChildren(...nodes);
  }

  #drawTransmitters(view) {
    for (const { name, position } of this.site.transmitters.filter((t) => t.position)) {
      const transform = `translate(${view.toScreen(...position)})`;
      const mast = shape("path", { class: "mast", d: "M0-7 7 5H-7Z" });
      this.#masts.set(name, shape("g", { transform }, mast, shape("text", { y: 18 }, name)));
    }
    byId("transmitters").replaceChildren(...this.#masts.values());
  }
}

export function healthClass(sensor) {
  if (!sensor) return "";
  return sensor.state === "ok" ? "ok" : "bad";
}

/** Lines at round coordinates, and a scale bar as long as a cell. */
function drawGrid(view) {
  const least = MIN_GRID_PX / view.pxPerM;
  const decade = 10 ** Math.floor(Math.log10(least));
  const stepM = [1, 2, 5, 10].map((factor) => factor * decade).find((step) => step >= least);
  const stepPx = stepM * view.pxPerM;
  const corner = view.toFloor(0, 0).map((metres) => Math.round(metres / stepM) * stepM);
  const [left, top] = view.toScreen(...corner);
  let d = "";
  for (let x = left; x < view.width; x += stepPx) d += `M${x} 0V${view.height}`;
  for (let y = top; y < view.height; y += stepPx) d += `M0 ${y}H${view.width}`;
  set(byId("grid"), { d });
  byId("scale").style.width = `${stepPx}px`;
  write(byId("scale"), `${Number(stepM.toPrecision(1))} m`);
}

/** The median distance from a mark to its nearest neighbour. */
function typicalSpacing(marks) {
  const gaps = marks.map((a) =>
    marks.reduce((gap, b) => Math.min(gap, (a.x - b.x) ** 2 + (a.y - b.y) ** 2 || gap), Infinity),
  );
  const median = gaps.sort((a, b) => a - b)[gaps.length >> 1];
  return Number.isFinite(median) ? Math.sqrt(median) : 1;
}

function shorten(text, letters) {
  const all = [...text];
  if (all.length <= letters) return text;
  return letters < 4 ? "" : `${all.slice(0, letters - 1).join("")}…`;
}
