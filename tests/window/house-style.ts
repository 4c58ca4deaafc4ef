import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive, scratchFolder } from "./support/archive";
import { draftSentences, useWindow } from "./support/suite";
import { eventually } from "./support/window";

const BONES = "The bony thorax is intact.";
const REPORTS = [
  `Cardiac silhouette is normal in size. ${BONES}`,
  `Cardiac silhouette is enlarged. ${BONES}`,
  `There is evidence of a right pleural effusion. Cardiac silhouette is normal in size. ${BONES}`,
];

interface Listed {
  study: string;
  patient_id: string;
}
interface Drafted {
  model: string;
  sentences: { text: string; finding: string | null; side: string; zone: string; change: string }[];
}

function statedIn({ sentences }: Drafted) {
  return sentences.flatMap(({ finding, side, zone, change }) => (finding ? { finding, side, zone, change } : []));
}

describe("a house style", () => {
  let newcomer: Listed;
  let before: Drafted;
  const session = useWindow(async () => {
    const [archive, phantoms] = [new Archive(), join(scratchFolder(), "phantoms")];
    await archive.run("dataset", "phantoms", "--out", phantoms, "--patients=16", "--seed=1", "--size=224");
    const table = join(phantoms, "studies.csv");
    writeFileSync(table, readFileSync(table, "utf8").replace("findings,impression", "unread,ignored"));
    await archive.run("import", phantoms);
    const studies = await archive.json<Listed[]>("studies");
    const patients = [...new Set(studies.map(({ patient_id }) => patient_id))];
    const studiesOf = (patient: string) => studies.filter(({ patient_id }) => patient_id === patient);

    // The first patient on whose latest film the starters state a finding beside a normal heart is never reported.
    for (const patient of patients) {
      newcomer = studiesOf(patient).at(-1) as Listed;
      before = await archive.json<Drafted>("draft", newcomer.study);
      if (statedIn(before).length > 0 && before.sentences.some(({ text }) => text.startsWith("Heart size is normal,")))
        break;
    }
    for (const [index, patient] of patients.filter((each) => each !== newcomer.patient_id).entries()) {
      const [{ study }] = studiesOf(patient) as [Listed];
      await archive.run("report", "sign", study, `--findings=${REPORTS[index % REPORTS.length]}`, "--acknowledge");
    }
    return archive;
  });

  async function learn(lesson: string, steps: number, task: string) {
    const { window } = session;
    await window.click("Settings");
    await window.click("Models", ".dialog-bar button");
    await window.click(lesson);
    await window.fill(".training [type=number]", String(steps));
    await window.click("Start training");
    await window.find("button", "Cancel training");
    // Training takes longer than any one wait of a test.
    while ((await window.texts(".training progress")).length > 0) await new Promise((done) => setTimeout(done, 500));
    await window.shows(".rivals h3", new RegExp(`^Tuned ${task} model, .* against Built-in ${task} model`));
    await window.click("Switch to the new model");
    await window.find("button", "Roll back");
    await window.press(Key.ESCAPE);
  }

  test("is learned from signed reports, and words a new patient's draft with the same findings as before", async () => {
    const { window, archive } = session;
    assert.notDeepEqual(statedIn(before), []);
    assert.ok(before.sentences.every(({ text }) => !/bony|silhouette/.test(text)));
    await learn("Wording", 80, "report");
    await window.openPatient(newcomer.patient_id);
    await eventually(async () =>
      assert.ok((await draftSentences(window)).includes("Cardiac silhouette is normal in size.")),
    );
    assert.ok(!(await draftSentences(window)).includes(BONES), "no model has looked at the bones");

    const after = await archive.json<Drafted>("draft", newcomer.study);
    assert.deepEqual(
      await draftSentences(window),
      after.sentences.map(({ text }) => text),
    );
    assert.match(after.model, /^hergen-\d/);
    assert.deepEqual(statedIn(after), statedIn(before));
  });

  test("seeing is learned in a run of its own, and the new sight goes into use", async () => {
    await learn("Seeing", 3, "findings");
    assert.match((await session.archive.json<{ model: string }>("observe", newcomer.study)).model, /^sight-\d/);
  });
});
