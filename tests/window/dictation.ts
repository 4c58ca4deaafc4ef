import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { SHORTCUTS } from "../../ui/src/keys/table";
import { Archive } from "./support/archive";
import { Gate } from "./support/gate";
import { middleOf, screenBox } from "./support/pixels";
import { draftSentences, storedReport, useWindow } from "./support/suite";
import { eventually } from "./support/window";

const FINDINGS = "[name=findings]";
const STUDY = "SYN-DEMO-5-5";

/** A report as a microphone sends it, with every letter, and then runs of the keys that move and press. */
const DICTATED = [
  "Lungs are clear.\nNo focal opacity; heart size is quite OK, just above a 0.5 ratio (was 0.48?).\n\tNext day: X-ray. ",
  "s\na\n",
  "\t \t\n".repeat(20),
]
  .join("")
  .replaceAll("\n", Key.ENTER)
  .replaceAll("\t", Key.TAB);

describe("typed and dictated text", () => {
  const session = useWindow(() => Archive.withDemo());

  async function clickImage() {
    const at = middleOf(await screenBox(session.window, "current"));
    await session.window.drag(at, at);
  }

  /** Dictates, and holds that nothing was signed, deleted or accepted, and that the same study is open. */
  async function doesNoHarm(state: string) {
    const { window, archive } = session;
    const open = () => window.script("return document.querySelector('.reading')?.dataset.study ?? null");
    const signed = async () => {
      const studies = await archive.json<{ status: string }[]>("studies");
      return studies.map(({ status }) => (status === "draft" ? "unread" : status));
    };
    const look = async () => [await open(), await signed(), await window.texts(".draft .words, .measured li")];
    const before = await look();
    await window.press(DICTATED);
    assert.deepEqual(await window.texts(".waiting-signature"), [], state);
    assert.deepEqual(await look(), before, state);
  }

  test("no command has a key that text is made of", () => {
    const keys = Object.values(SHORTCUTS).flatMap(({ keys }) => keys);
    assert.deepEqual(
      keys.filter((key) => !/^(Ctrl\+|Alt\+|F\d$|Escape$)/.test(key)),
      [],
    );
    assert.equal(new Set(keys).size, keys.length);
  });

  test("with no study open, it opens none", async () => {
    await session.window.find("button", "Start reading");
    await doesNoHarm("the first screen");
  });

  test("after a click on the image, it goes into the findings", async () => {
    const { window, archive } = session;
    await window.openPatient("SYN-DEMO-5");
    await draftSentences(window);
    await clickImage();
    await window.press("Lungs are clear.");
    await clickImage();
    await window.script("document.activeElement.blur()");
    await window.press(" So is", Key.ENTER, "the rest.", Key.TAB, "Normal");
    await window.script("document.activeElement.blur()");
    await window.press(" chest.");
    await window.shows("[name=impression]", ["Normal chest."]);
    const expected = "Tubes and lines: [describe, or none]\nLungs are clear. So is\nthe rest.";
    await window.shows(FINDINGS, [expected]);
    await eventually(async () => assert.equal((await storedReport(archive, STUDY)).findings, expected));
  });

  test("it does no harm wherever the focus is", async () => {
    const { window } = session;
    await window.click("Put the model’s ratio into the report");
    await window.find(".measured li:not(.proposed)");
    await window.command("worklist");
    const controls = [
      ".screen",
      "footer .primary",
      ".draft-bar button",
      ".report select",
      ".measured button:last-of-type",
    ];
    for (const css of [...controls, ".timeline .icon-button", ".worklist li:last-child button", ".search input"]) {
      await window.script("document.activeElement.blur(); arguments[0].focus()", await window.find(css));
      await doesNoHarm(css);
    }
  });

  test("it does no harm in any dialog or mode", async () => {
    const { window } = session;
    const states = {
      checks: () => window.command("sign"),
      deletion: async () => {
        await window.command("settings");
        await window.click("Patients", ".dialog-bar button");
        await window.click("Delete");
        await window.find("dialog .danger");
      },
      pacs: () => window.command("searchPacs"),
      export: () => window.click("Export", ".report button"),
      keys: () => window.command("help"),
      course: () => window.command("series"),
      templates: () => window.command("settings").then(() => window.click("Templates", ".dialog-bar button")),
    };
    for (const [state, enter] of Object.entries(states)) {
      await enter();
      await window.find("dialog");
      await doesNoHarm(state);
      await window.press(...(await window.texts("dialog")).map(() => Key.ESCAPE));
      await window.shows("dialog", []);
    }
    for (const mode of ["blink", "landmarks", "length"] as const) {
      await window.command(mode);
      await doesNoHarm(mode);
    }
    await window.command("window");
  });

  test("on a signed study it begins an addendum, and signs none", async () => {
    const { window } = session;
    await window.command("stepInTimeline");
    await window.find(".report .signature");
    await doesNoHarm("a signed study");
    await window.shows("[name=addendum]", "Lungs are clear.\nNo focal");
    await window.click("Discard");
  });

  test("words that come while a study is opening go into its report, and no other", async () => {
    const { window, archive } = session;
    const before = (await storedReport(archive, STUDY)).findings;
    const reports = await Gate.forAnswers(window, "report");
    await window.openPatient("SYN-DEMO-2");
    await window.press("Early words.");
    await reports.open();
    await window.press(" Later ones.");
    await window.shows(FINDINGS, /\nEarly words\. Later ones\.$/);
    assert.equal((await storedReport(archive, STUDY)).findings, before);
  });

  test("a key can be changed, but not to a letter or to another command's", async () => {
    const { window } = session;
    await window.command("help");
    for (const [chord, answer] of [
      ["N", "writes or edits text"],
      ["Alt+A", "is “Accept all”"],
    ] as const) {
      await window.click("Write the normal report");
      await window.chord(chord);
      await window.shows("dialog footer p", answer);
    }
    await window.click("Write the normal report");
    await window.chord("F9");
    await window.find("button", "Write the normal report: F9");
    await window.press(Key.ESCAPE);
    await window.command("normal");
    await window.chord("F9");
    await window.shows("[name=impression]", ["No acute cardiopulmonary abnormality."]);
  });

  test("a macro is expanded from its name, and Tab moves through its fields", async () => {
    const { window } = session;
    await window.command("settings");
    await window.click("Macros", ".dialog-bar button");
    await window.click("New macro");
    await window.fill(".macro input", `drain${Key.TAB}A [side] drain ends at [place].`);
    await window.click("Save");
    await window.shows("dialog footer", "Saved");
    await window.press(Key.ESCAPE);
    await window.fill(FINDINGS, "Clear. Drain");
    await window.command("macro");
    await window.press("left", Key.TAB, "the apex");
    await window.shows(FINDINGS, ["Clear. A left drain ends at the apex."]);
  });
});
