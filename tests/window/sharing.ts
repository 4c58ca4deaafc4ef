import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Archive, scratchFolder } from "./support/archive";
import { draftSentences, sign, storedReport, useWindow } from "./support/suite";

describe("one archive", () => {
  const session = useWindow(() => Archive.withDemo());

  test("serves the window, an import and a fine-tuning of its own model at once", async () => {
    const { window, archive } = session;
    const [set, out] = [join(scratchFolder(), "set"), join(scratchFolder(), "tuned")];
    await archive.run("dataset", "phantoms", "--out", set, "--patients", "14", "--seed", "1", "--size", "64");
    await archive.addModel("protrans-starter", "installed", []);
    const before = (await archive.json<unknown[]>("studies")).length;
    await window.openPatient("SYN-DEMO-1");

    const brief = ["--set=stages.pretraining.steps=0", "--set=stages.prototypes.steps=2"];
    const signMeanwhile = async () => {
      await draftSentences(window);
      await window.fill("[name=impression]", "Signed amid other work.");
      await sign(window);
    };
    const [{ imported }] = await Promise.all([
      archive.json<{ imported: number }>("import", set),
      archive.run("train", "protrans", "--data", set, "--from", "installed", "--out", out, ...brief),
      signMeanwhile(),
    ]);

    assert.ok(imported >= 28);
    assert.equal((await archive.json<unknown[]>("studies")).length, before + imported);
    const { status, impression } = await storedReport(archive, "SYN-DEMO-1-4");
    assert.deepEqual([status, impression], ["final", "Signed amid other work."]);
    await archive.run("model", "add", out);
    await archive.run("doctor");
  });

  test("shows in the window the model that the command line has chosen", async () => {
    const { window, archive } = session;
    await window.openPatient("SYN-DEMO-5");
    await window.shows(".side .model", ["Built-in change model", "Built-in report model"]);
    await archive.run("model", "use", "tuned");
    await window.shows(".side .model", ["tuned", "Built-in report model"]);
  });
});
