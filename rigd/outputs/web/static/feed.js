// The event stream: what the daemon last said, and how old that is.

const STALE_AFTER_MS = 2000;
const SILENT_AFTER_MS = 4000; // the daemon sends something every second
const RETRY_MS = 1000;
const CLOCK_DRIFT = 0.001;
const RATE_WINDOW_MS = 3000;

export class Feed {
  fix = null;
  belief = null;
  health = null;
  #source = null;
  #connected = null; // null until the first attempt has an outcome
  #heardAt = 0;
  #clockOffset = Infinity;
  #sensedAt = 0;
  #counts = [];

  constructor({ onFloor, onFix }) {
    this.handlers = {
      ping: () => {},
      floor: onFloor,
      health: (health) => Object.assign(this, { health, belief: null }),
      belief: (belief) => Object.assign(this, { belief }),
      count: ({ fixes }, at) => {
        const recent = this.#counts.filter((count) => at - count.at < RATE_WINDOW_MS);
        this.#counts = [...recent, { fixes, at }];
      },
      fix: (fix, sensedAt) => {
        this.fix = fix;
        this.#sensedAt = sensedAt;
        onFix(fix, sensedAt);
      },
    };
    // A browser has six connections to a server for all its tabs, so a hidden tab gives its up.
    document.addEventListener("visibilitychange", () => this.#connect());
    setInterval(() => this.#watch(), RETRY_MS);
    this.#connect();
  }

  /** One of connecting, offline, waiting, stale, or the fresh fix's status. */
  get state() {
    if (!this.#connected) return this.#connected === null ? "connecting" : "offline";
    if (!this.fix) return "waiting";
    return this.ageMs > STALE_AFTER_MS ? "stale" : this.fix.status;
  }

  get ageMs() {
    return performance.now() - this.#sensedAt;
  }

  get rateHz() {
    const [first, last] = [this.#counts[0], this.#counts.at(-1)];
    return last?.at > first?.at ? (1000 * (last.fixes - first.fixes)) / (last.at - first.at) : null;
  }

  #connect() {
    this.#source?.close();
    if (document.hidden) {
      this.#connected = null;
      return;
    }
    this.#heardAt = performance.now();
    this.#clockOffset = Infinity;
    this.#counts = [];
    this.#source = new EventSource("feed");
    this.#source.onerror = () => {
      this.#connected = false;
      this.#source.close(); // a browser gives up for good after some errors; #watch never does
      askForTokenIfRefused();
    };
    for (const [name, handler] of Object.entries(this.handlers)) {
      this.#source.addEventListener(name, (event) => {
        this.#connected = true;
        handler(JSON.parse(event.data), this.#onOurClock(Number(event.lastEventId)));
      });
    }
  }

  #watch() {
    if (document.hidden) return;
    const silent = performance.now() - this.#heardAt > SILENT_AFTER_MS;
    if (silent || this.#source.readyState === EventSource.CLOSED) {
      this.#connected = false;
      this.#connect();
    }
  }

  // The quickest event so far relates the two clocks. So one that was held up on its way counts
  // as old, and neither side's time of day matters.
  #onOurClock(daemonMs) {
    const now = performance.now();
    const drift = (now - this.#heardAt) * CLOCK_DRIFT;
    this.#clockOffset = Math.min(this.#clockOffset + drift, now - daemonMs);
    this.#heardAt = now;
    return daemonMs + this.#clockOffset;
  }
}

/** An EventSource does not say why it failed. Without a valid token, the page is the token's form. */
async function askForTokenIfRefused() {
  const answer = await fetch(location.pathname, { method: "HEAD" }).catch(() => null);
  if (answer?.status === 401) location.replace("?expired");
}
