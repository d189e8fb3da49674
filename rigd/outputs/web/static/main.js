// Joins the feed to the drawing. The page may share a laptop with the daemon, so it draws only
// when something has changed, text less often than the rig, and nothing while it is hidden.

import { byId } from "./dom.js";
import { Feed } from "./feed.js";
import { Floor } from "./floor.js";
import { showFix, showHealth, showState, showSurvey } from "./panel.js";
import { drawBelief, Rig } from "./rig.js";
import { View } from "./view.js";

const TEXT_MS = 750; // or sooner, when the daemon sends new details
const IDLE_MS = 250;

let floor = null;
let rig = new Rig();
let viewChanged = false;
let written = { at: 0, state: null, health: null };

const view = new View(byId("map"), () => {
  if (!viewChanged) requestAnimationFrame(() => viewChanged && draw());
  viewChanged = true;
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
    draw();
  },
});

function draw() {
  if (document.hidden) return;
  const now = performance.now();
  const state = feed.state;
  const live = state === "fine" || state === "coarse";
  const fresh = live || state === "none";
  if (rig.last) view.keepInSight(rig.last.x, rig.last.y);

  const news = state !== written.state || feed.health !== written.health;
  const allDue = viewChanged || news || now - written.at >= TEXT_MS;
  if (viewChanged || (allDue && floor?.isOutdated(view, rig.last))) floor?.draw(view, rig.last);
  if (allDue || rig.hasMoved(view)) rig.draw(view, now, live);
  if (allDue) {
    written = { at: now, state, health: feed.health };
    showState(state, rig.last && now - rig.last.at);
    showFix(fresh ? feed.fix : null, feed.rateHz);
    if (floor) {
      floor.showHealth(fresh ? feed.health.sensors : []);
      showHealth(floor.site, fresh ? feed.health : null);
      drawBelief(view, floor, fresh ? feed.belief : null);
    }
  }
  viewChanged = false;
}

// A fix grows old without any event.
setInterval(() => feed.ageMs > IDLE_MS && draw(), IDLE_MS);
// The token is in a cookie by now, and should not stay in the address bar or a bookmark.
history.replaceState(null, "", location.pathname);
