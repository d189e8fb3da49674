// Lines at round coordinates, and a scale bar as long as a cell.

import { byId, set, write } from "./dom.js";

const MAX_GRID_PX = 100;

export function drawGrid(view) {
  const freePx = byId("scale").parentNode.clientWidth;
  const most = Math.min(Math.max(freePx, MAX_GRID_PX / 4), MAX_GRID_PX) / view.pxPerM;
  const decade = 10 ** Math.floor(Math.log10(most));
  const stepM = [5, 2].map((factor) => factor * decade).find((step) => step <= most) ?? decade;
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

/** The boxes of the scale bar and the buttons. */
export function controls(view) {
  return [byId("scale"), byId("buttons")].map(({ offsetLeft, offsetWidth, offsetParent }) => [
    offsetLeft,
    offsetParent.offsetTop,
    offsetLeft + offsetWidth,
    view.height,
  ]);
}
