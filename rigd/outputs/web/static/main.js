// Joins the feed to the drawing. The page may share a laptop with the daemon, so it draws only
// when something has changed, and text less often than the rig.

import { byId } from "./dom.js";
import { Feed } from "./feed.js";
import { Floor } from "./floor.js";
import { showFix, showHealth, showState, showSurvey } from "./panel.js";
import { drawBelief, Rig } from "./rig.js";
import { View } from "./view.js";

const FRAME_MS = 45;
const TEXT_MS = 250;

let floor = null;
let rig = new Rig();
let viewChanged = true;
let drawPending = false;
let drawnAt = 0;
let written = { at: 0, state: null };

const view = new View(byId("map"), () => {
  viewChanged = true;
  requestDraw();
});
const feed = new Feed({
  onFloor(site) {
    if (site.name !== floor?.site.name) rig = new Rig(); // a trail belongs to its site
    floor = new Floor(site);
    rig.setCameras(site.cameras);
    showSurvey(site);
    view.setBounds(floor.bounds);
  },
  onFix(fix, sensedAt) {
    rig.move(fix, sensedAt);
    if (fix.status !== written.state || rig.hasMoved(view)) requestDraw();
  },
});

function requestDraw() {
  if (drawPending) return;
  drawPending = true;
  const wait = viewChanged ? 0 : drawnAt + FRAME_MS - performance.now();
  setTimeout(() => requestAnimationFrame(draw), wait);
}

function draw() {
  const now = (drawnAt = performance.now());
  const state = feed.state;
  const live = state === "fine" || state === "coarse";
  const fresh = live || state === "none";
  if (live) view.keepInSight(rig.poseAt(now).x, rig.poseAt(now).y);
  drawPending = false;

  if (viewChanged) floor?.draw(view);
  floor?.showHealth(fresh ? feed.health.sensors : []);
  rig.draw(view, now, live);
  if (viewChanged || state !== written.state || now - written.at >= TEXT_MS) {
    written = { at: now, state };
    showState(state, rig.last && now - rig.last.at);
    showFix(fresh ? feed.fix : null, feed.rateHz);
    if (floor) {
      showHealth(floor.site, fresh ? feed.health : null);
      drawBelief(view, floor, fresh ? feed.belief : null);
    }
  }
  viewChanged = false;
  if (rig.isGliding(now) && rig.hasMoved(view)) requestDraw();
}

setInterval(requestDraw, TEXT_MS); // a fix grows old without any event
// The token is in a cookie by now, and should not stay in the address bar or a bookmark.
history.replaceState(null, "", location.pathname);
