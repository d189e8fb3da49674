// Everything in words and figures.

import { byId, element, set, write } from "./dom.js";
import { healthClass } from "./floor.js";

const UNKNOWN = "–";
const STATES = {
  connecting: { label: "Connecting" },
  waiting: { label: "Waiting", notice: "Waiting for a fix." },
  fine: { label: "Fine fix" },
  coarse: { label: "Coarse fix" },
  none: { label: "No position", notice: "The rig does not know where it is." },
  stale: { label: "Stale", notice: "Fixes have stopped arriving." },
  offline: { label: "Offline", notice: "No connection to rigd; trying again." },
};

export function showSurvey({ name, marks, walks, covered }) {
  write(byId("site"), name);
  document.title = `${name} · rigd`;
  const listed = marks.filter((mark) => mark.state !== "on-the-way");
  const surveyed = listed.filter(({ state }) => state === "surveyed" || state === "stop").length;
  const walked = walks.length && `${walks.length} ${walks.length === 1 ? "walk" : "walks"}`;
  const parts = [
    listed.length && `${surveyed} of ${listed.length} marks surveyed`,
    walked,
    covered !== null && `${Math.floor(100 * covered)} % of the rooms covered`,
  ];
  set(byId("progress"), { value: covered ?? surveyed / (listed.length || 1) });
  write(byId("coverage"), parts.filter(Boolean).join(" · "));
  set(byId("legend"), { class: walked ? "walked" : "" });
}

/** `lastAgeMs` is that of the position which the map still shows as a ghost, if any. */
export function showState(state, lastAgeMs) {
  const { label, notice } = STATES[state];
  const ghost = lastAgeMs === null ? "" : ` Last position ${duration(lastAgeMs / 1000)} ago.`;
  set(document.body, { "data-state": state });
  write(byId("status"), label);
  byId("notice").hidden = !notice;
  write(byId("notice"), notice ? notice + ghost : "");
}

/** `fix` is null unless it is fresh. */
export function showFix(fix, rateHz) {
  const placed = fix !== null && fix.x !== null;
  const near = placed && fix.point !== null ? `near ${fix.point}` : null;
  write(byId("place"), placed ? [fix.room, near].filter(Boolean).join(", ") : "No position");
  write(byId("x"), figure(fix?.x, 2, " m"));
  write(byId("y"), figure(fix?.y, 2, " m"));
  write(byId("heading-deg"), figure(fix?.heading_deg, 0, "°"));
  write(byId("radius-m"), radius(fix?.radius95_m ?? null));
  write(byId("latency"), figure(fix?.latency_ms, 0, " ms"));
  write(byId("rate"), figure(fix && rateHz, 0, " /s"));
  const warnings = (fix?.warnings ?? []).map((warning) => element("li", "", warning));
  replaceIfChanged(byId("warnings"), warnings);
}

/** `health` is null unless it is fresh. The site's sensors are listed either way. */
export function showHealth(site, health) {
  const sensors = new Map([...site.transmitters, ...site.cameras].map(({ name }) => [name, null]));
  for (const sensor of health?.sensors ?? []) sensors.set(sensor.name, sensor);
  const rows = [...sensors].map(([name, sensor]) =>
    element("li", healthClass(sensor), element("span", "name", name), describe(sensor)),
  );
  replaceIfChanged(byId("sensors"), rows);
  const losses = {
    "Samples dropped": health?.dropped_samples,
    Overruns: health?.overruns,
    Restarts: health?.restarts,
  };
  const counted = Object.entries(losses).filter(([, count]) => count);
  write(byId("losses"), counted.map((entry) => entry.join(": ")).join(" · "));
}

function describe(sensor) {
  if (!sensor) return "unknown";
  if (sensor.state !== "ok") return sensor.state;
  const rate = figure(sensor.rate_hz, 0, sensor.kind === "camera" ? " frames/s" : " packets/s");
  return sensor.rss_dbm === null ? rate : `${figure(sensor.rss_dbm, 0, " dBm")} · ${rate}`;
}

function figure(value, digits, unit) {
  if (value === null || value === undefined) return UNKNOWN;
  return Number(value.toFixed(digits)).toFixed(digits) + unit; // twice, so that -0 shows as 0
}

/** Rounded up, so that it never promises more than the fix does. */
function radius(metres) {
  if (metres === null) return UNKNOWN;
  const centimetres = Math.ceil(metres * 100 - 1e-6);
  return centimetres < 100 ? `${centimetres} cm` : figure(Math.ceil(centimetres / 10) / 10, 1, " m");
}

function duration(seconds) {
  if (seconds < 120) return `${Math.floor(seconds)} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

function replaceIfChanged(list, rows) {
  const same = (row, index) => row.isEqualNode(list.children[index]);
  if (rows.length !== list.children.length || !rows.every(same)) list.replaceChildren(...rows);
}
