/**
 * Times the real window on 2500 x 3000 films, with the starter models. Each round launches the app on a fresh copy of
 * one archive. The last line of stdout is a JSON object of medians, in seconds.
 */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PNG } from "pngjs";
import { Archive, scratchFolder } from "../window/support/archive";
import { studyUid, type Film, type Shade } from "../window/support/films";
import { Window } from "../window/support/window";

const ROUNDS = Number(process.env.ROUNDS ?? 5);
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
  prefetched_image: "the next unread study's film",
};

type Round = Record<keyof typeof MEASURES, number>;

/** Phantom chests, which the models accept, with a detector's grain. */
async function chests(archive: Archive): Promise<Shade[]> {
  const set = join(scratchFolder(), "set");
  await archive.run("dataset", "phantoms", "--out", set, "--patients", "5", "--seed", "1", "--size", "600");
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

/** Each patient's last study is unread, and is timed. FIRST's is urgent, and NEXT's follows it in the worklist. */
async function prepareArchive(): Promise<Archive> {
  const archive = new Archive();
  const shades = await chests(archive);
  const patients = { SEEN: [1, 2, 3], NEW: [4, 5, 6], FIRST: [7, 8], NEXT: [9, 10] };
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
    const report = ["--findings", "The lungs are clear.", "--impression", "Normal chest.", "--acknowledge"];
    for (const prior of studies.slice(0, -1)) await archive.run("report", "sign", studyUid(prior), ...report);
  }
  await archive.run("draft", studyUid(3), studyUid(5));
  for (const prior of [1, 2, 4]) await archive.run("compare", studyUid(prior), studyUid(prior + 1));
  return archive;
}

/** Clicks the patient's first row, and times how long each thing takes to be painted. */
async function open(window: Window, patient: string) {
  const body = `const row = arguments[0], start = performance.now();
    const painted = (...wanted) => new Promise((done, fail) => {
      setTimeout(() => fail(new Error("${patient} never showed " + wanted)), 20000);
      const observer = new MutationObserver(() => {
        if (!wanted.every((css) => document.querySelector(".reading:not([data-left]) " + css))) return;
        observer.disconnect();
        // The first frame paints it, and the second begins when that is done.
        requestAnimationFrame(() => requestAnimationFrame(() => done((performance.now() - start) / 1000)));
      });
      observer.observe(document.body, { childList: true, subtree: true });
    });
    document.querySelector(".reading")?.setAttribute("data-left", "");
    const timings = Promise.all([painted(".current .film"), painted(".prior .film"), painted(".draft .words", ".finding")]);
    row.click();
    return timings;`;
  const row = await window.find(".worklist li button:has(.name)", patient);
  const [current, prior, results] = await window.script<[number, number, number]>(body, row);
  do await sleep(LOOK_MS);
  while (await window.text(".jobs"));
  return { current, pair: Math.max(current, prior), results };
}

async function round(archive: Archive): Promise<Round> {
  const window = await Window.open(archive);
  try {
    await window.find(".worklist li button");
    const launch = (Date.now() - window.launchedAt) / 1000;
    await sleep(LOOK_MS);
    const first = await open(window, "FIRST");
    const next = await open(window, "NEXT");
    const seen = await open(window, "SEEN");
    const fresh = await open(window, "NEW");
    return {
      launch,
      first_study: first.results,
      new_study: fresh.results,
      seen_study: seen.results,
      image: fresh.current,
      image_pair: fresh.pair,
      prefetched_image: next.current,
    };
  } finally {
    await window.close();
  }
}

function median(values: number[]): number {
  const middle = values.toSorted((a, b) => a - b).slice((values.length - 1) >> 1, (values.length >> 1) + 1);
  return Number((middle.reduce((sum, value) => sum + value) / middle.length).toFixed(3));
}

const archive = await prepareArchive();
const rounds: Round[] = [];
while (rounds.length < ROUNDS) rounds.push(await round(archive.copy()));

const medians = Object.entries(MEASURES).map(([key, meaning]) => {
  const times = rounds.map((each) => each[key as keyof Round]);
  const range = `${Math.min(...times).toFixed(2)} to ${Math.max(...times).toFixed(2)}`;
  console.log(`${median(times).toFixed(2)} s (${range})  ${meaning}`);
  return [key, median(times)];
});
console.log(JSON.stringify(Object.fromEntries(medians)));
