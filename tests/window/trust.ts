import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import type { Evaluation } from "../../ui/src/api/types";
import { Archive, scratchFolder } from "./support/archive";
import { chooseMap, draftSentences, sign, useWindow } from "./support/suite";
import { Window } from "./support/window";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const HTML = "<b>bold</b><script>alert(1)</script>";

const FINDINGS = ["consolidation", "edema", "effusion", "pneumonia", "pneumothorax"];

/** Sensitivities count up from `lowest`, by finding, and accuracies from ten points higher. Comparisons are ten lower. */
function evaluation(split: string, synthetic: boolean, lowest: number): Evaluation {
  const score = (name: string, value: number) => ({
    name,
    value,
    interval: [0, 1] satisfies [number, number],
    baseline: 0.33,
    count: 50,
  });
  const scores = FINDINGS.flatMap((finding, index) =>
    ["sensitivity", "macro_accuracy"].map((kind, tens) =>
      score(`${kind}_${finding}`, lowest + tens / 10 + index / 100),
    ),
  );
  return { data: "made-up", split, synthetic, scores: [...scores, score("comparison_accuracy", lowest - 0.1)] };
}

async function assertAccessible(window: Window): Promise<void> {
  if (!(await window.script("return 'axe' in window"))) await window.script(AXE);
  const serious =
    await window.script(`return axe.run({ resultTypes: ["violations"], preload: false }).then(({ violations }) => violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => id + ": " + html)))`);
  assert.deepEqual(serious, []);
}

describe("trust", () => {
  const session = useWindow(async () => {
    const archive = await Archive.withDemo();
    await archive.import(
      { id: "HTML", name: HTML, study: 1, date: "2020-01-01" },
      { id: "SIDE", study: 2, view: "LL" },
    );
    const scores = [evaluation("test", true, 0.8), evaluation("val", false, 0.6), evaluation("test", false, 0.3)];
    for (const model of ["hergen", "protrans"]) await archive.addModel(`${model}-starter`, `scored-${model}`, scores);
    return archive;
  });

  test("model output is marked, with its limits", async () => {
    const { window } = session;
    await window.openPatient("SYN-DEMO-4");
    await window.shows(".side .model", ["Built-in change model", "Built-in report model"]);
    await window.shows(".origin", "is a starter model, and may miss findings.");
    await draftSentences(window);
    assert.doesNotMatch(await window.text(".draft-bar, .change"), /\d%|detected \d/);
    await window.shows(".change", "Not assessed: tubes and lines, bones, the mediastinum");
    await window.shows(".status-bar", "Not a medical device");
  });

  test("no model, data set or score goes by its technical name, until the whole card is opened", async () => {
    const { window } = session;
    const technical = /-starter|nih-|[a-z]_[a-z]/;
    const hints = "return [...document.querySelectorAll('[title]')].map(({ title }) => title).join()";
    await window.hints(".finding", "tested on NIH", "Effusion");
    assert.doesNotMatch(`${await window.text("body")} ${await window.script<string>(hints)}`, technical);
    await window.click("Settings");
    await window.click("Models", ".dialog-bar button");
    for (const task of ["findings", "report", "change"]) {
      await window.click(`Built-in ${task} model`, "dialog .model");
      await window.shows(".card .scores", /Tested on NIH[^]* Finds effusion \d+%/);
      await window.shows(".card", /Not a medical device[^]* Limits /i);
      assert.doesNotMatch(await window.text("dialog"), technical);
      await window.click("The whole card", "summary");
      await window.shows(".card details", /calls this model \w+-starter[^]* nih-series/);
      await window.press(Key.ESCAPE);
    }
  });

  test("beside drafts and verdicts stand the scores on real test data, never those on phantoms", async () => {
    const { window } = session;
    await window.click("Settings");
    await window.click("Models", ".dialog-bar button");
    for (const name of ["scored-hergen", "scored-protrans"]) {
      await window.click(`Use ${name}`);
      await window.shows("dialog tbody tr", new RegExp(`${name} .* In use`));
    }
    await window.press(Key.ESCAPE);
    await window.shows(".side .model", ["scored-protrans", "scored-hergen"]);
    await window.hints(".origin", "On real films it finds 30% to 34% of cases");
    await window.hints(".origin", "Of real changes it finds 20%; saying the same every time would find 33%.");
    await window.hints(".finding", "Of 50 real films with effusion, the model reports 32%", "Effusion");
    await window.command("scores");
    await window.find("dialog .card");
    await window.press(Key.ESCAPE);
  });

  test("axe-core finds no serious violation", async () => {
    const { window } = session;
    await draftSentences(window);
    await chooseMap(window, "Effusion");
    await window.click("Prior report");
    await window.find(".prior-report .section");
    await assertAccessible(window);
    for (const key of ["sign", "header", "help", "series"] as const) {
      await window.command(key);
      await window.find("dialog :is(.checks .note:not(.busy), td, dl, .series img)");
      await assertAccessible(window);
      await window.press(Key.ESCAPE);
      await window.shows("dialog", []);
    }
    await window.click("Settings");
    for (const tab of ["General", "Models", "Templates", "Macros", "Patients", "Audit log"]) {
      await window.click(tab, ".dialog-bar button");
      await assertAccessible(window);
    }
  });

  test("a name and a report that hold HTML stay text", async () => {
    const { window } = session;
    await window.openPatient("HTML");
    await window.shows(".patient h1", [HTML]);
    await window.fill("[name=findings]", HTML);
    await window.click("Sign and next");
    await window.shows(".preview .findings p", [HTML]);
    await window.click("Sign", "dialog .primary");
    await window.shows(".waiting-signature", HTML);
    await window.outwaitSignatures();
    await window.openPatient("HTML");
    await window.shows(".report .findings p", [HTML]);
    await window.shows(".worklist .name", HTML);
    assert.deepEqual(await window.texts("body :is(b, script)"), []);
  });

  test("the page can run no inline script", async () => {
    const body = `const script = document.createElement("script");
      script.textContent = "window.ran = true";
      document.head.append(script);
      return window.ran === true`;
    assert.equal(await session.window.script(body), false);
  });

  test("a guard's refusal gives its reason, and can be overridden", async () => {
    const { window } = session;
    await window.openPatient("SIDE");
    await window.shows(".draft-bar .warning", /lateral[^-]*$/);
    await window.click("Draft anyway");
    await draftSentences(window);
    await window.shows(".draft-bar .warning", "overridden");
  });

  test("a fault in drawing is shown, and leads back to the worklist with the text kept", async () => {
    const { window } = session;
    await window.openPatient("SYN-DEMO-2");
    await window.fill("[name=impression]", "Typed before the fault.");
    await window.alterAnswers("audit_log", "(entries) => entries.fill(null)");
    await window.click("Settings");
    await window.click("Audit log", ".dialog-bar button");
    await window.shows("h1", ["Interval could not draw this page"]);
    await window.click("Back to the worklist");
    await window.openPatient("SYN-DEMO-2");
    await window.shows("[name=impression]", ["Typed before the fault."]);
  });

  test("with no usable model the window says what to do, and viewing and reporting still work", async (context) => {
    const hub = createServer((_, response) => response.writeHead(404).end());
    await once(hub.listen(0, "127.0.0.1"), "listening");
    context.after(() => hub.close());
    const endpoint = `http://127.0.0.1:${(hub.address() as AddressInfo).port}`;
    const window = await Window.open(await Archive.withDemo(), {
      HF_HUB_CACHE: scratchFolder(),
      HF_ENDPOINT: endpoint,
    });
    context.after(() => window.close());
    await window.openPatient("SYN-DEMO-6");
    await window.shows(".draft-bar .error", "Choose a model");
    await window.shows(".change .error", "Try again");
    await window.command("normal");
    await sign(window);
  });

  test("an archive that cannot be opened is named, with the cause", async (context) => {
    const archive = new Archive();
    writeFileSync(archive.folder, "a file where the folder should be");
    const window = await Window.open(archive);
    context.after(() => window.close());
    await window.shows("h1", ["The archive could not be opened"]);
    await window.shows(".error", archive.folder);
  });
});
