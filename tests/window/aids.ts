import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive } from "./support/archive";
import { studyUid } from "./support/films";
import { draftSentences, storedReport, useWindow } from "./support/suite";
import { eventually, Window } from "./support/window";

const [FINDINGS, IMPRESSION] = ["[name=findings]", "[name=impression]"];
const LUNGS = "Endotracheal tube with its tip 4 cm above the carina. Bilateral airspace opacification.";
const TUBES = "Endotracheal tube in the mid trachea. Nasogastric tube with its tip in the stomach.";

/** The matches that are not wholly on screen, uncovered and unscrolled. */
const OUT_OF_SIGHT = `return [...document.querySelectorAll(arguments[0])].filter((each) => {
  const { left, right, top, bottom } = each.getBoundingClientRect();
  return ![top + 2, bottom - 2].every((y) => each.contains(document.elementFromPoint((left + right) / 2, y)));
}).map((each) => each.name || each.textContent)`;

describe("reporting aids", () => {
  const session = useWindow(async () => {
    const archive = await Archive.withDemo();
    await archive.import(
      ...[1, 2, 3].map((study) => ({ id: "LUNGS", study, date: `2020-01-0${study}`, urgent: true })),
      { id: "SLIP", study: 4 },
      { id: "LISTS", study: 5 },
    );
    await archive.run("report", "sign", studyUid(1), "--findings", LUNGS, "--impression", "ARDS.", "--acknowledge");
    await archive.run("report", "addendum", "SYN-DEMO-5-4", TUBES, "--acknowledge");
    return archive;
  });

  test("yesterday's lungs are carried over with its tube, but not the tube's distance", async () => {
    const { window, archive } = session;
    await window.command("search");
    await window.fill(".search input", "LUNGS");
    await window.shows(".worklist li .when", ["2 Jan 2020", "3 Jan 2020", "1 Jan 2020"]);
    await window.command("press");
    await window.shows(".standing q", LUNGS.slice(0, -1).split(". "));
    await window.command("allUnchanged", "sign");
    await window.find(".waiting-signature");
    assert.equal(
      (await storedReport(archive, studyUid(2))).findings,
      "Tubes and lines: Endotracheal tube, unchanged.\nBilateral airspace opacification, unchanged.",
    );
  });

  test("the next film is drafted while that signature waits, and its draft outlasts it", async () => {
    const { window, archive } = session;
    await window.shows(".pane.current .when", "3 Jan 2020");
    // These films are no chests, and the guard says so as soon as it is asked.
    await window.click("Draft anyway");
    await window.find(".origin");
    // Another process knows nothing of the signature until it is made.
    const isStale = async () => (await storedReport(archive, studyUid(3))).draft?.stale;
    assert.equal(await isStale(), true);
    await window.outwaitSignatures();
    assert.equal(await isStale(), false);
    assert.doesNotMatch(await window.text(".draft-bar"), /history has changed/);
  });

  test("a slip is underlined and corrected, and hides no critical finding", async () => {
    const { window } = session;
    await window.openPatient("SLIP");
    await window.fill(FINDINGS, "Pnuemothorax on the rihgt. No costophrenic blunting.");
    await window.fill(IMPRESSION, "As above.");
    await window.shows(".report mark", ["Pnuemothorax", "rihgt"]);
    await window.command("sign");
    await window.shows(".checks .note", /slip for "Pneumothorax".*\n.*slip for "right".*\n.*is a critical finding/);
    await window.press(Key.F7);
    await window.shows(".checks .note", /^.*slip for "right".*\n"Pneumothorax on the rihgt." is a critical/);
    await window.press(Key.ESCAPE, Key.F7);
    await window.shows(FINDINGS, ["Pneumothorax on the right. No costophrenic blunting."]);
    await window.shows(".report mark, .corrections", []);
  });

  test("a pick-list is answered with the arrows, a click or other words, and never by Enter", async () => {
    const { window } = session;
    await window.openPatient("LISTS");
    await window.click("Chest, by system", ".report option");
    await window.command("none", "write");
    await window.shows(".pick-list button", /^Clear\.\nBasal atelectasis\./);
    await window.press(Key.ARROW_DOWN, Key.ARROW_DOWN, Key.TAB);
    await window.click("Left effusion.", ".pick-list button");
    await window.press("Globular.", Key.TAB, Key.ARROW_UP, Key.TAB, Key.ENTER);
    await window.shows(FINDINGS, [
      "Tubes and lines: None.\nLungs: Basal atelectasis.\nPleura: Left effusion.\nHeart: Globular.\nMediastinum: Widened.\nBones: \n",
    ]);
  });

  test("each sentence says how sure the model is of it, with no tooltip", async () => {
    const { window } = session;
    await window.alterAnswers(
      "draft",
      `(draft) => (draft.sentences = [[0.97, false], [0.6, false], [0.3, true]].map(([confidence, unsure]) =>
        ({ ...draft.sentences[0], section: "findings", finding: "opacity", objections: [], confidence, unsure })))`,
    );
    await window.openPatient("SYN-DEMO-2");
    await window.shows(".words + .sureness", ["sure", "fairly sure", "unsure"]);
    assert.deepEqual(await window.texts(".draft [title]"), []);
  });

  test("at 1366 by 768, with two tubes carried and the draft accepted, all that is signed is in sight", async (context) => {
    const window = await Window.open(session.archive);
    context.after(() => window.close());
    await window.resize(1366, 768);
    await window.openPatient("SYN-DEMO-5");
    await window.shows(".standing q", /Endotracheal.*\nNasogastric/);
    await draftSentences(window);
    await window.command("allUnchanged", "acceptAll");
    await window.find(".draft-bar[data-spent=true]");
    const allInSight = (css: string) =>
      eventually(async () => assert.deepEqual(await window.script(OUT_OF_SIGHT, css), []));
    await allInSight(".report :is(textarea, footer button)");

    await window.fill(FINDINGS, Key.ENTER.repeat(30));
    await allInSight(`${IMPRESSION}, .report footer button`);
    assert.deepEqual(await window.script(OUT_OF_SIGHT, FINDINGS), ["findings"]);
    await window.shows("li > .finding", /Lung opacity.*\nEffusion/);
    await allInSight("li > .finding");
  });
});
