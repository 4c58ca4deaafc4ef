/** Starts the page in a web engine: the real window in WebKit, or Chromium, which Windows uses, through the bridge. */

import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { Builder, type WebDriver } from "selenium-webdriver";
import { APP, ENVIRONMENT, scratchFolder } from "./archive";
import { eventually, freePort, PATIENCE_MS } from "./waiting";

export const IS_CHROMIUM = process.env.ENGINE === "chromium";
const BRIDGE = resolve(APP, "../examples/bridge");

const running = new Set<() => void>();
process.prependListener("exit", () => running.forEach((stop) => stop()));
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

export interface Launched {
  driver: WebDriver;
  stop: () => void;
  /** When the app was asked to start, as `Date.now()` counts. */
  launchedAt: number;
}

type Environment = Record<string, string>;

async function start(program: string, words: string[], environment: Environment, stdout: "ignore" | "pipe" = "ignore") {
  const child: ChildProcess = spawn(program, words, {
    env: { ...ENVIRONMENT, ...environment },
    // The app must need nothing from the checkout.
    cwd: scratchFolder(),
    stdio: ["ignore", stdout, "ignore"],
    // A process group of its own, so that all that it starts ends with it.
    detached: true,
  });
  await once(child, "spawn");
  child.unref();
  const stop = () => {
    try {
      if (running.delete(stop) && child.pid) process.kill(-child.pid, "SIGKILL");
    } catch (error) {
      // A test has ended it already.
      if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
    }
  };
  running.add(stop);
  return { child, stop };
}

async function startDriver(program: string, environment: Environment) {
  const port = await freePort();
  const { stop } = await start(program, [`--port=${port}`], environment);
  const url = `http://127.0.0.1:${port}`;
  await eventually(() => fetch(`${url}/status`));
  // WebKitWebDriver would wait for ever for an app that has ended at its start.
  async function connect(capabilities: object): Promise<WebDriver> {
    const giveUp = setTimeout(stop, PATIENCE_MS);
    try {
      return await new Builder().usingServer(url).withCapabilities(capabilities).build();
    } finally {
      clearTimeout(giveUp);
    }
  }
  return { stop, connect };
}

async function inWebKit(words: string[], environment: Environment): Promise<Launched> {
  const { stop, connect } = await startDriver("WebKitWebDriver", { ...environment, TAURI_WEBVIEW_AUTOMATION: "true" });
  const launchedAt = Date.now();
  const driver = await connect({ browserName: "wry", "webkitgtk:browserOptions": { binary: APP, args: words } });
  return { driver, stop, launchedAt };
}

export async function startBridge(words: string[], environment: Environment = {}) {
  // As `app` sets it on a small machine.
  const { child, stop } = await start(BRIDGE, words, { CANDLE_NUM_THREADS: "1", ...environment }, "pipe");
  if (child.stdout) {
    for await (const url of createInterface(child.stdout)) {
      if (!url.startsWith("http://")) continue;
      child.stdout.destroy();
      return { url, stop };
    }
  }
  throw new Error("the bridge ended before it served the page");
}

async function inChromium(words: string[], environment: Environment): Promise<Launched> {
  const launchedAt = Date.now();
  const [bridge, server] = await Promise.all([
    startBridge(words, environment),
    startDriver("chromedriver", { TMPDIR: scratchFolder() }),
  ]);
  const args = [
    `--app=${bridge.url}`,
    "--window-size=1600,960",
    `--force-device-scale-factor=${environment.GDK_SCALE ?? 1}`,
    // Containers run as root, with little shared memory and no GPU.
    ...["--no-sandbox", "--disable-dev-shm-usage", "--disable-gpu"],
    // The browser reaches the bridge and nothing else.
    ...["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  ];
  const options = { args, excludeSwitches: ["enable-automation"] };
  const driver = await server.connect({ browserName: "chrome", "goog:chromeOptions": options });
  return { driver, stop: () => [server, bridge].forEach(({ stop }) => stop()), launchedAt };
}

/** `words` are those of `app`. */
export const launch = IS_CHROMIUM ? inChromium : inWebKit;
