/**
 * Times the real window on 2500 x 3000 films, with the starter models. Each round launches the app on a fresh copy of
 * one archive. It then reads a long list, and watches the memory. The last line of stdout is a JSON object of the median
 * seconds and the peak gigabytes.
 */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PNG } from "pngjs";
import { Archive, scratchFolder } from "../window/support/archive";
import { studyUid, type Film, type Shade } from "../window/support/films";
import { Window } from "../window/support/window";
import { peakMemory } from "./memory";

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const LIST_FILMS = Number(process.env.LIST_FILMS ?? 50);
const FILMS_PER_PEAK = 10;
const SIZE: Film["size"] = [2500, 3000];
/** How long the reader looks at a study after its models are done. */
const LOOK_MS = 2000;

const MEASURES = {
  launch: "launch to a usable worklist",
  first_study: "draft and comparison, the first after launch, no film seen before",
  new_study: "draft and comparison of a new study with two priors seen before",
  seen_study: "draft and comparison of a study seen before",
  image: "the new study's film, while the models work",
  image_pair: "that film and its prior",
  prefetched_image: "from signing to the next patient's film",
  next_study: "from signing to the next patient's draft and comparison",
  same_patient_image: "from signing to the same patient's next film",
  same_patient_study: "from signing to that film's draft and comparison, which read the report just signed",
};

type Round = Record<keyof typeof MEASURES, number>;

/** Phantom chests, which the models accept, with a detector's grain. */
async function chests(archive: Archive): Promise<Shade[]> {
  const set = join(scratchFolder(), "set");
  await archive.run("dataset", "phantoms", "--out", set, "--patients", "6", "--seed", "1", "--size", "600");
  const shades: Shade[] = [];
  for (const file of readdirSync(join(set, "images")).sort()) {
    await archive.run("render", join(set, "images", file), "--out", join(set, "chest.png"));
    const { data, width, height } = PNG.sync.read(readFileSync(join(set, "chest.png")));
    shades.push(
      (x, y) => (data[4 * (Math.floor(y * height) * width + Math.floor(x * width))] ?? 0) / 260 + Math.random() / 100,
    );
  }
  return shades;
}

/** FIRST's unread study is urgent, and NEXT's two follow it in the worklist. */
async function prepareArchive(shades: Shade[]): Promise<Archive> {
  const archive = new Archive();
  const patients = { SEEN: [1, 2, 3], NEW: [4, 5, 6], FIRST: [7, 8], NEXT: [9, 10, 11] };
  for (const [id, studies] of Object.entries(patients)) {
    const films = studies.map((study) => ({
      id,
      study,
      date: `2025-01-${10 + study}`,
      urgent: study === 8,
      size: SIZE,
      shade: shades[study - 1],
    }));
    await archive.import(...films);
  }
  const report = ["--findings", "The lungs are clear.", "--impression", "Normal chest.", "--acknowledge"];
  for (const prior of [1, 2, 4, 5, 7, 9]) await archive.run("report", "sign", studyUid(prior), ...report);
  await archive.run("draft", studyUid(3), studyUid(5));
  for (const prior of [1, 2, 4]) await archive.run("compare", studyUid(prior), studyUid(prior + 1));
  return archive;
}

/** Times the painting of the next study to open, from the last click or key press before it. */
const START_WATCH = `let start;
  const done = new AbortController();
  for (const kind of ["click", "keydown"]) {
    addEventListener(kind, () => (start = performance.now()), { capture: true, signal: done.signal });
  }
  const painted = (...wanted) => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!wanted.every((css) => document.querySelector(".reading:not([data-left]) " + css))) return;
      observer.disconnect();
      // The first frame paints it, and the second begins when that is done.
      requestAnimationFrame(() => requestAnimationFrame(() => resolve((performance.now() - start) / 1000)));
    });
    observer.observe(document.body, { childList: true, subtree: true });
  });
  document.querySelector(".reading")?.setAttribute("data-left", "");
  const wanted = [[".current .film"], [".prior .film"], [".draft .words", ".finding"]];
  window.timings = Promise.all(wanted.map((css) => painted(...css))).finally(() => done.abort());`;

async function timed(window: Window, opening: () => Promise<unknown>) {
  await window.script(START_WATCH);
  await opening();
  const [current, prior, results] = await window.script<[number, number, number]>("return timings");
  do await sleep(LOOK_MS);
  while (await window.text(".jobs"));
  return { current, pair: Math.max(current, prior), results };
}

/** Clicks the patient's first row. */
async function open(window: Window, patient: string) {
  const row = await window.find(".worklist li button:has(.name)", patient);
  return timed(window, () => window.script("arguments[0].click()", row));
}

async function writeReport(window: Window): Promise<void> {
  await window.find(".draft .words");
  await window.fill("[name=findings]", "Linear atelectasis.");
  await window.fill("[name=impression]", "Atelectasis.");
}

/** Signs despite any question of the checks. */
async function sign(window: Window): Promise<void> {
  const asks = `const left = document.querySelector(".reading");
    window.asks = new Promise((resolve) => new MutationObserver((_, observer) => {
      if (left.isConnected && !document.querySelector("dialog .primary")) return;
      observer.disconnect();
      resolve(left.isConnected);
    }).observe(document.body, { childList: true, subtree: true }));`;
  await window.script(asks);
  await window.command("sign");
  if (!(await window.script<boolean>("return asks"))) return;
  await sleep(LOOK_MS / 4);
  await window.command("sign");
}

async function signAndNext(window: Window) {
  await writeReport(window);
  await sleep(LOOK_MS);
  return timed(window, () => sign(window));
}

async function round(archive: Archive): Promise<Round> {
  const window = await Window.open(archive);
  try {
    await window.find(".worklist li button");
    const launch = (Date.now() - window.launchedAt) / 1000;
    await sleep(LOOK_MS);
    const first = await open(window, "FIRST");
    const seen = await open(window, "SEEN");
    const fresh = await open(window, "NEW");
    await open(window, "FIRST");
    const next = await signAndNext(window);
    const samePatient = await signAndNext(window);
    return {
      launch,
      first_study: first.results,
      new_study: fresh.results,
      seen_study: seen.results,
      image: fresh.current,
      image_pair: fresh.pair,
      prefetched_image: next.current,
      next_study: next.results,
      same_patient_image: samePatient.current,
      same_patient_study: samePatient.results,
    };
  } finally {
    await window.close();
  }
}

/** Reports every film of a list of pairs, each seen at full resolution too. Returns the peak of each ten films. */
async function readList(shades: Shade[]): Promise<number[]> {
  const archive = new Archive();
  for (let study = 0; study < LIST_FILMS; study++) {
    const [id, date] = [`LIST${study >> 1}`, `2025-01-1${study % 2}`];
    await archive.import({ id, study, date, size: SIZE, shade: shades[study % shades.length] });
  }
  const window = await Window.open(archive);
  const read = async (films: number) => {
    for (let film = 0; film < films; film++) {
      await writeReport(window);
      await window.command("zoomStep", "zoomStep", "zoomStep", "zoomStep", "zoomStep");
      await window.find(".current canvas[data-step='1']");
      await sign(window);
      await window.outwaitSignatures();
    }
  };
  try {
    await window.command("nextUnread");
    const peaks: number[] = [];
    for (let left = LIST_FILMS; left > 0; left -= FILMS_PER_PEAK) {
      peaks.push(Number((await peakMemory(archive.folder, () => read(Math.min(left, FILMS_PER_PEAK)))).toFixed(2)));
    }
    return peaks;
  } finally {
    await window.close();
  }
}

function median(values: number[]): number {
  const middle = values.toSorted((a, b) => a - b).slice((values.length - 1) >> 1, (values.length >> 1) + 1);
  return Number((middle.reduce((sum, value) => sum + value) / middle.length).toFixed(3));
}

const shades = await chests(new Archive());
const archive = await prepareArchive(shades);
const rounds: Round[] = [];
while (rounds.length < ROUNDS) rounds.push(await round(archive.copy()));

const medians = Object.entries(MEASURES).map(([key, meaning]) => {
  const times = rounds.map((each) => each[key as keyof Round]);
  const range = `${Math.min(...times).toFixed(2)} to ${Math.max(...times).toFixed(2)}`;
  console.log(`${median(times).toFixed(2)} s (${range})  ${meaning}`);
  return [key, median(times)];
});
const peaks = await readList(shades);
console.log(`${peaks.join(", ")} GB  peak memory in each ${FILMS_PER_PEAK} of ${LIST_FILMS} films`);
console.log(JSON.stringify({ ...Object.fromEntries(medians), list_peak_gb: Math.max(...peaks) }));
