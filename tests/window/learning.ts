import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive, scratchFolder } from "./support/archive";
import { useWindow } from "./support/suite";
import { eventually } from "./support/window";

/** The most that the window allows, and far more than a test waits for. */
const ENDLESS = 100_000;

/** A HERGen over a small random backbone, after one step a stage. */
function tinySettings(): string[] {
  const recipe = readFileSync("models/hergen-starter.toml", "utf8");
  const stages = [...recipe.matchAll(/^name = "(.+?)"/gm)].map(([, name]) => `stages.${name}.steps=1`);
  const encoder = ["source=random", "sha256=", "layers=1", "feature_layers=[1]", "width=12", "image_size=56"];
  const own = ["model.projection.tokens=4", "model.max_tokens=16", "model.decoding.beams=1", "data.views=1"];
  return [...stages, ...encoder.map((setting) => `model.encoder.${setting}`), ...own].map((each) => `--set=${each}`);
}

/** The trainers that the window on this archive has started. */
function trainers({ folder }: Archive): number[] {
  const isOurs = (id: string) => {
    try {
      const words = readFileSync(`/proc/${id}/cmdline`, "utf8").split("\0");
      return words.includes("--supervised") && words.includes(folder);
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").filter(isOurs).map(Number);
}

describe("learning", () => {
  const [phantoms, tiny] = [join(scratchFolder(), "phantoms"), join(scratchFolder(), "tiny")];
  const session = useWindow(async () => {
    const archive = await Archive.withFilms({ id: "NEW", study: 1 });
    await archive.run("dataset", "phantoms", "--out", phantoms, "--patients=14", "--seed=1", "--size=64");
    await archive.run("train", "hergen", "--data", phantoms, "--out", tiny, ...tinySettings());
    await archive.run("model", "add", tiny);
    await archive.run("model", "use", "tiny");
    return archive;
  });

  async function openModels() {
    await session.window.click("Settings");
    await session.window.click("Models", ".dialog-bar button");
  }

  async function start(steps: number) {
    await session.window.fill(".training [type=number]", String(steps));
    await session.window.click("Start training");
  }

  test("with too few reports the page says so, and cannot start", async () => {
    const { window, archive } = session;
    await openModels();
    await window.shows(".training .note", "too little to learn from");
    await window.shows(".training button:disabled", ["Start training"]);
    await archive.run("import", phantoms);
  });

  test("a run is plotted as it goes, leaves the viewer working, and can be cancelled", async () => {
    const { window, archive } = session;
    await openModels();
    await window.shows(".training .footnote", /final reports of phantoms: \d+ to train on/);
    await start(ENDLESS);
    await window.shows(".curve:first-child text", /step \d{2,}/);
    await window.press(Key.ESCAPE);
    await window.openPatient("NEW");
    await window.click("Training", ".status-bar button");
    await window.click("Cancel training");
    await window.shows(".training .note", "cancelled");
    assert.deepEqual(trainers(archive), []);
    const leftOver = readdirSync(join(archive.folder, "cache/training")).filter((name) => name.startsWith(".tmp"));
    assert.deepEqual(leftOver, []);
  });

  test("a trainer that is killed costs the run and nothing else", async () => {
    const { window, archive } = session;
    await openModels();
    await start(ENDLESS);
    await window.find("button", "Cancel training");
    for (const trainer of trainers(archive)) process.kill(trainer, "SIGKILL");
    await window.shows(".training .error", "Training broke off (signal: 9");
  });

  test("the new model stands beside the former, and one click switches or rolls back", async () => {
    const { window } = session;
    await openModels();
    await start(2);
    await window.shows(
      ".rivals h3",
      /^Tuned report model, \d+ \w+ \d{4} against tiny, on the same \d+ held-out phantoms?$/,
    );
    await window.shows(
      ".rivals tbody tr",
      /Phrases shared with the reference report \d+ \d+% (\d+% \d+–\d+% ){2}Unclear/,
    );
    await window.shows(".rivals .note", "cannot yet be told from the former one. It takes at least 20");
    await window.shows("dialog tbody tr", /^tiny .* In use/m);
    await window.click("Switch to the new model");
    await window.shows("dialog tbody tr", /^Tuned report model.* In use/m);
    await window.click("Roll back");
    await window.shows("dialog tbody tr", /^tiny .* In use/m);
    await window.click("Tuned report model", "dialog .model");
    await window.shows("dialog .card strong", "may contain patient text");
  });

  test("a model that the trainer found worse is used only after a warning", async () => {
    const { window, archive } = session;
    const rivalry = { outcome: "worse" as const, summary: "The new model is worse.", gains: [] };
    const former = { model: "sight-starter", patients: 40, scores: [], rivalry };
    await archive.addModel("sight-starter", "dim", [
      { data: "ward", split: "test", synthetic: false, scores: [], former },
    ]);
    await openModels();
    await window.click("Use dim");
    await window.shows(".worse-model .note", "The new model is worse. Do you want to use “dim”");
    await window.click("Keep the model in use");
    await window.shows(".worse-model", []);
    await window.shows("dialog tbody tr", /^Built-in findings model .* In use/m);
    await window.click("Use dim");
    await window.click("Use the worse model");
    await window.shows("dialog tbody tr", /^dim .* In use/m);
    await window.click("Use Built-in findings model");
    await window.shows("dialog tbody tr", /^Built-in findings model .* In use/m);
  });

  test("the page shows how much of a model's drafts readers kept", async () => {
    const { window, archive } = session;
    const [{ study, patient }] = await archive.json<[{ study: string; patient: number }]>("studies", "--patient=NEW");
    await archive.run("draft", study, "--force");
    await archive.run("report", "sign", study, "--findings=Nothing of the draft is kept.", "--acknowledge");
    await openModels();
    await window.shows("dialog .kept", ["0% of 1 draft"]);
    // Beside a real patient's report, the phantoms no longer count, and the next test could not train.
    await window.shows(".training .note", "too little to learn from");
    await archive.run("patient", "delete", String(patient), "--yes");
  });

  test("no trainer outlives the window", async () => {
    const { window, archive } = session;
    await openModels();
    await start(ENDLESS);
    await window.find("button", "Cancel training");
    const [trainer] = trainers(archive);
    const parent = /^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${trainer}/status`, "utf8"))?.[1];
    process.kill(Number(parent), "SIGKILL");
    await eventually(() => {
      assert.deepEqual(trainers(archive), []);
      return Promise.resolve();
    });
  });
});
