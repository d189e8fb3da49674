// What stands still: plan, rooms, the survey and transmitters, with their labels.

import { byId, set, shape } from "./dom.js";
import { controls, drawGrid } from "./grid.js";
import { boxRound, Labels, overlap } from "./labels.js";

const MIN_SPAN_M = 4;
const NUMBERED_SPACING_PX = 30; // any closer, and a number could be a neighbour's
const OFF_SCREEN_PX = 40;
const MAST_PX = 7;
const RIG_PX = 26; // its dot and arrow, and a margin so that its jitter moves no label
const MAX_LETTERS = 24;
const TIPS = {
  stop: "a walk's stop",
  rejected: "a stop that contradicts its walk",
  "on-the-way": "a place along a walk",
};
const FONTS = {
  mark: { size: 11, weight: 400 },
  nearest: { size: 13, weight: 700 },
  transmitter: { size: 11, weight: 600 },
  room: [13, 11, 9.5].map((size) => ({ size, weight: 600 })),
};

export class Floor {
  #masts = new Map();
  #nearest = null;

  constructor(site) {
    this.site = site;
    this.marks = new Map(site.marks.map((mark) => [mark.id, mark]));
    this.spacingM = typicalSpacing(site.marks);
    if (site.plan) set(byId("plan"), { href: site.plan.url });
    else byId("plan").removeAttribute("href");
  }

  get bounds() {
    const { rooms, marks, transmitters, walks, plan } = this.site;
    const places = [
      ...rooms.flatMap((room) => room.outline),
      ...marks.map((mark) => [mark.x, mark.y]),
      ...walks.flatMap((walk) => walk.pieces.flat()),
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

  /** `rig` is the newest fix that had a position, if any. */
  draw(view, rig) {
    const labels = new Labels(view);
    const outlines = this.site.rooms.map((room) => room.outline.map((p) => view.toScreen(...p)));
    drawGrid(view);
    for (const box of controls(view)) labels.keepClear(box);
    this.#drawPlan(view);
    for (const layer of ["rooms", "walls"]) {
      byId(layer).replaceChildren(...outlines.map((points) => shape("polygon", { points })));
    }
    this.#drawWalks(view);
    const marks = this.#drawMarks(view, labels);
    const masts = this.#drawMasts(view, labels);

    // The labels, in the order of their right to a place.
    this.#numberNearest(view, labels, rig);
    for (const { name, place } of masts) {
      const distances = [MAST_PX + 3, MAST_PX + 7];
      add(this.#masts.get(name), labels.beside(place, distances, shorten(name), FONTS.transmitter));
    }
    byId("room-names").replaceChildren();
    outlines.forEach((outline, index) => {
      add(byId("room-names"), labels.inside(outline, this.site.rooms[index].name, FONTS.room));
    });
    const spacious = this.spacingM * view.pxPerM >= NUMBERED_SPACING_PX;
    for (const { id, place, reach, state } of marks) {
      const numbered = state === "stop" || state === "rejected" || (spacious && state !== "on-the-way");
      if (!numbered || id === rig?.point) continue;
      add(byId("marks"), labels.beside(place, [reach + 3], shorten(id), FONTS.mark, [[0, 1]]));
    }
  }

  /** Whether the rig has come to another mark, or onto the number of its own. */
  isOutdated(view, rig) {
    if (!rig) return false;
    const box = this.#nearest?.box;
    const covered = box && overlap(box, boxRound(view.toScreen(rig.x, rig.y), RIG_PX - 4));
    return covered || rig.point !== this.#nearest?.id;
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

  #drawWalks(view) {
    const line = (places) => `M${places.map((p) => view.toScreen(...p).map(Math.round)).join("L")}`;
    const d = this.site.walks.flatMap((walk) => walk.pieces.map(line)).join("");
    for (const path of byId("walks").children) set(path, { d });
    set(byId("uncovered"), { d: this.site.uncovered.map((ring) => `${line(ring)}Z`).join("") });
  }

  #drawMarks(view, labels) {
    const radius = Math.min(Math.max((this.spacingM * view.pxPerM) / 10, 1.2), 3.5);
    const radii = { surveyed: radius, missing: radius + 1, "on-the-way": 1.2, stop: 5, rejected: 5 };
    const marks = this.site.marks
      .map((mark) => ({ ...mark, place: view.toScreen(mark.x, mark.y), reach: radii[mark.state] }))
      .filter(({ place: [x, y] }) => Math.min(x, y, view.width - x, view.height - y) > -OFF_SCREEN_PX);
    const dots = marks.map(({ id, takes, state, place, reach }) => {
      if (state !== "on-the-way") labels.keepClear(boxRound(place, reach));
      const what = TIPS[state] ?? `${takes} ${takes === 1 ? "take" : "takes"}`;
      const tip = shape("title", {}, `${id}: ${what}`);
      return shape("circle", { class: `mark ${state}`, cx: place[0], cy: place[1], r: reach }, tip);
    });
    byId("marks").replaceChildren(...dots);
    return marks;
  }

  #drawMasts(view, labels) {
    const masts = this.site.transmitters
      .filter((transmitter) => transmitter.position)
      .map(({ name, position }) => ({ name, place: view.toScreen(...position) }));
    for (const { name, place } of masts) {
      labels.keepClear(boxRound(place, MAST_PX));
      const mast = shape("path", { class: "mast", d: `M${place}m0-7 7 12h-14Z` });
      this.#masts.set(name, shape("g", {}, mast));
    }
    byId("transmitters").replaceChildren(...this.#masts.values());
    return masts;
  }

  #numberNearest(view, labels, rig) {
    byId("nearest").replaceChildren();
    this.#nearest = { id: rig?.point };
    const mark = this.marks.get(rig?.point);
    if (!mark) return;
    const [cx, cy] = view.toScreen(mark.x, mark.y);
    const placeAmong = (others) => {
      others.keepClear(boxRound(view.toScreen(rig.x, rig.y), RIG_PX));
      return others.beside([cx, cy], [8, 18, 28, 38], shorten(mark.id), FONTS.nearest);
    };
    // Among crowded marks it hides some of them, rather than be left out.
    const label = placeAmong(labels) ?? placeAmong(new Labels(view));
    if (!label) return;
    labels.keepClear((this.#nearest.box = label.box));
    const [left, top, right, bottom] = label.box;
    const [x2, y2] = [Math.min(Math.max(cx, left), right), Math.min(Math.max(cy, top), bottom)];
    byId("nearest").append(shape("line", { x1: cx, y1: cy, x2, y2 }), label.node);
  }
}

function add(layer, label) {
  if (label) layer.append(label.node);
}

export function healthClass(sensor) {
  if (!sensor) return "";
  return sensor.state === "ok" ? "ok" : "bad";
}

/** The median distance from a mark to its nearest neighbour. */
function typicalSpacing(marks) {
  const gaps = marks.map((a) =>
    marks.reduce((gap, b) => Math.min(gap, (a.x - b.x) ** 2 + (a.y - b.y) ** 2 || gap), Infinity),
  );
  const median = gaps.sort((a, b) => a - b)[gaps.length >> 1];
  return Number.isFinite(median) ? Math.sqrt(median) : 1;
}

function shorten(name) {
  const letters = [...name];
  return letters.length <= MAX_LETTERS ? name : `${letters.slice(0, MAX_LETTERS - 1).join("")}…`;
}
