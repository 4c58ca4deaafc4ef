import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, test } from "node:test";
import { Archive, scratchFolder } from "./support/archive";
import { useWindow } from "./support/suite";

/** The parity tests' tiny Llama stands in for a language model, so what it writes need make no sense. */
const TINY = [
  `model.language_model.source=${resolve("tests/parity/references/llama")}`,
  "model.language_model.sha256=",
  "model.prompt=What changed:",
  "model.max_tokens=8",
  "model.hidden=64",
  "model.grid=4",
  "stages.projector.steps=40",
].map((setting) => `--set=${setting}`);

describe("a captioner", () => {
  const session = useWindow(async () => {
    const archive = await Archive.withDemo();
    const [set, out] = [join(scratchFolder(), "set"), join(scratchFolder(), "tiny-captioner")];
    await archive.run("dataset", "phantoms", "--out", set, "--patients", "14", "--seed", "1", "--size", "64");
    // It learns one caption, which is wrong of the healthy patient below. Its cell follows the Impression.
    const table = join(set, "studies.csv");
    writeFileSync(table, readFileSync(table, "utf8").replaceAll(/\.("?),,/g, ".$1,consolidation unchanged.,"));
    await archive.run("train", "captioner", "--data", set, "--from", "protrans-starter", "--out", out, ...TINY);
    await archive.run("model", "add", out);
    return archive;
  });

  test("has its sentence shown under the verdicts, with what the plan has against it", async () => {
    const { window, archive } = session;
    await window.openPatient("SYN-DEMO-6");
    await window.shows(".change figcaption", ["Model output, read against the findings above: tiny-captioner"]);
    const { caption, warnings } = await archive.json<{ caption: string; warnings: string[] }>(
      "compare",
      "SYN-DEMO-6-2",
      "SYN-DEMO-6-3",
    );
    assert.match(caption, /\w/);
    assert.equal(await window.script("return document.querySelector('.change q').textContent"), caption);
    const objections = warnings.filter((warning) => warning.startsWith("The caption"));
    assert.notEqual(objections.length, 0);
    assert.equal(
      await window.script("return document.querySelector('.caption .note').textContent"),
      objections.join(" "),
    );
  });
});
