/** Watches the memory of a running app and of its web view's processes, through Linux's /proc. */

import { readdirSync, readFileSync } from "node:fs";

const LOOK_EVERY_MS = 100;

function about(process: string, file: string): string {
  try {
    return readFileSync(`/proc/${process}/${file}`, "utf8");
  } catch {
    // It has ended meanwhile.
    return "";
  }
}

/** The process that was started with this argument, and its children. */
function processesOf(argument: string): string[] {
  const all = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const app = all.find((each) => about(each, "cmdline").split("\0").includes(argument));
  if (!app) throw new Error(`no process runs with ${argument}`);
  return [app, ...all.filter((each) => about(each, "status").includes(`\nPPid:\t${app}\n`))];
}

/** The proportional set size, in which a page that processes share counts once. */
function gigabytes(process: string): number {
  return (Number(/^Pss: +(\d+) kB/m.exec(about(process, "smaps_rollup"))?.[1] ?? 0) * 1024) / 1e9;
}

/** The most gigabytes that the app on `dataFolder` held at once during `work`. */
export async function peakMemory(dataFolder: string, work: () => Promise<void>): Promise<number> {
  const processes = processesOf(dataFolder);
  let peak = 0;
  const held = () => processes.map(gigabytes).reduce((sum, each) => sum + each);
  const looking = setInterval(() => (peak = Math.max(peak, held())), LOOK_EVERY_MS);
  await work().finally(() => clearInterval(looking));
  return peak;
}
