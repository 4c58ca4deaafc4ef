import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive, READER } from "./support/archive";
import { studyUid } from "./support/films";
import { Gate } from "./support/gate";
import { draftSentences, sign, storedReport, useWindow, type Stored } from "./support/suite";
import { eventually, Window } from "./support/window";

const FINDINGS = "[name=findings]";
const STUDY = "SYN-DEMO-3-4";

describe("the report", () => {
  const session = useWindow(async () => {
    const archive = await Archive.withDemo();
    await archive.import({ id: "ALONE", study: 1, date: "2020-01-01" });
    return archive;
  });

  test("keys that come while Rust places a sentence act after it, in their order", async () => {
    const { window } = session;
    await window.openPatient("SYN-DEMO-5");
    const [first = "", , ...rest] = await draftSentences(window);
    const reviews = await Gate.forAnswers(window, "review_draft");
    await window.command("accept", "edit");
    await window.press("Reworded.", Key.TAB, "Brief.");
    await reviews.holds(1);
    await window.shows(FINDINGS, ["Tubes and lines: [describe, or none]"]);
    await reviews.open();
    await window.shows(".draft .words", rest);
    await window.shows(FINDINGS, [`Tubes and lines: [describe, or none]\n${first} Reworded.`]);
    await window.shows("[name=impression]", ["Brief."]);
  });

  test("the command line places a draft's sentences and asks its questions as the window does", async () => {
    const { window, archive } = session;
    const other = await Archive.withDemo();
    await other.run("draft", "SYN-DEMO-6-3");
    const edit = (...words: string[]) => other.json<Stored>("report", "edit", "SYN-DEMO-6-3", ...words);
    await window.openPatient("SYN-DEMO-6");
    const [first, second] = await draftSentences(window);
    await window.command(["moveInDraft", 1], "accept");
    await window.shows(FINDINGS, [(await edit("--accept", "2")).findings]);
    await window.click(first ?? "", ".draft .words");
    await window.command("accept", "acceptAll");
    const { findings, impression } = await edit("--accept", "1", "--accept-all");
    assert.ok(findings.includes(`]\n${first} ${second}`), findings);
    await window.shows(`${FINDINGS}, [name=impression]`, [findings, impression]);

    await window.fill("[name=impression]", "");
    await window.command("sign");
    const asked = (await edit("--impression", "")).checks.map(({ message }) => message);
    assert.ok(asked.includes("The impression is empty."));
    await window.shows(".checks .note", asked);
    await assert.rejects(other.run("report", "sign", "SYN-DEMO-6-3"), /The impression is empty/);
    await window.command("sign");
    await window.outwaitSignatures();
    assert.equal((await storedReport(archive, "SYN-DEMO-6-3")).status, "final");
  });

  test("looking at a study and its draft leaves it unread", async () => {
    const { window, archive } = session;
    await window.openPatient("SYN-DEMO-3");
    const sentences = await draftSentences(window);
    await window.shows("[name=comparison]", /^Radiograph of [^,]*$/);
    const { status, draft } = await storedReport(archive, STUDY);
    assert.equal(status, "unread");
    const where = (flag: "unsure" | "accept_singly") =>
      draft?.sentences.filter((each) => each[flag]).map(({ text }) => text);
    assert.deepEqual(
      sentences,
      draft?.sentences.map(({ text }) => text),
    );
    assert.deepEqual(await window.texts(".draft [data-unsure=true]"), where("unsure"));
    const line = `const words = document.querySelector(".draft .words"), was = words.dataset.unsure;
      words.dataset.unsure = true;
      const { textDecorationLine, textDecorationStyle } = getComputedStyle(words);
      words.dataset.unsure = was;
      return [textDecorationLine, textDecorationStyle]`;
    assert.deepEqual(await window.script(line), ["underline", "dotted"]);
    assert.deepEqual(await window.texts(".draft [data-singly=true]"), where("accept_singly"));
  });

  test("sentences are accepted, dropped and edited one by one, and each step can be undone", async () => {
    const { window } = session;
    const sentences = await draftSentences(window);
    const [first = "", , third = "", ...rest] = sentences;
    await window.command("accept", "drop");
    await window.shows(".draft .words", [third, ...rest]);
    await window.shows(FINDINGS, [`Tubes and lines: [describe, or none]\n${first}`]);

    await window.command("undo");
    await window.command("undo");
    await window.shows(".draft .words", sentences);
    await window.command("redo");
    await window.command("redo");
    await window.command("edit");
    await window.press("In my own words.");
    await window.shows(".draft .words", rest);
    await window.shows(".report textarea", "In my own words.");
    assert.ok(!(await window.text(".report textarea")).includes(third));
  });

  test("a new draft leaves the typing alone", async () => {
    const { window } = session;
    await window.command("write");
    await window.press("A drain.");
    await window.shows(FINDINGS, /^Tubes and lines: A drain\./);
    const typed = await window.texts(FINDINGS);
    await window.click("Draft from the history too");
    await window.hints(".origin", "from this study alone");
    await draftSentences(window);
    assert.deepEqual(await window.texts(FINDINGS), typed);
  });

  test("typing is saved even when the reader leaves at once", async () => {
    const { window, archive } = session;
    await window.fill("[name=impression]", `Last words${Key.CONTROL}${Key.PAGE_UP}${Key.NULL}`);
    await window.find(".report .signature");
    await eventually(async () => assert.equal((await storedReport(archive, STUDY)).impression, "Last words"));
    await window.command(["stepInTimeline", 1]);
    await window.shows("[name=impression]", ["Last words"]);
  });

  test("the prior report is at hand, with a word diff", async () => {
    const { window, archive } = session;
    const prior = await storedReport(archive, "SYN-DEMO-3-3");
    await window.fill("[name=impression]", `${prior.impression} Indeed`);
    await window.click("Prior report");
    await window.shows(".prior-report p", [prior.findings, prior.impression]);
    await window.click("Word diff", "label");
    await window.shows(".prior-report .section:last-of-type :is(ins, del)", ["Indeed"]);
  });

  test("when the report was saved from elsewhere, the reader chooses whose text stays", async () => {
    const { window, archive } = session;
    /** Had the window heard of the other text first, it would have taken it up, and there would be no conflict. */
    async function writeOnBothSides(here: string, there: string) {
      await window.shows(".saved", ["Saved"]);
      const saves = await Gate.forCalls(window, "save_report");
      await window.fill("[name=impression]", here);
      await saves.holds(1);
      await archive.run("report", "edit", STUDY, "--impression", there);
      await saves.open();
    }

    await writeOnBothSides("A", "From the command line.");
    await window.click("Discard my text");
    await window.shows("[name=impression]", ["From the command line."]);

    await writeOnBothSides("B", "From there again.");
    await window.click("Keep my text");
    await eventually(async () => assert.equal((await storedReport(archive, STUDY)).impression, "B"));
  });

  test("a template replaces an untouched one and adds to the reader's text", async () => {
    const { window } = session;
    await window.openPatient("ALONE");
    await window.click("Normal", ".report option");
    await window.shows(FINDINGS, /^No tubes or lines\./);
    await window.fill(FINDINGS, "Mine.");
    await window.click("Intensive care", ".report option");
    await window.shows(FINDINGS, /^Mine\.\nAirway/);
  });

  test("signing first lists side conflicts and comparisons with no prior", async () => {
    const { window } = session;
    await window.fill(FINDINGS, "There is a left pleural effusion, which is unchanged.");
    await window.fill("[name=impression]", "Right pleural effusion.");
    await window.click("Sign and next");
    await window.shows(".checks", /on the left in the findings and on the right in the impression/);
    await window.shows(".checks", /compares, but there is no prior/);
    await window.shows("dialog .primary", "Sign anyway");
    await window.click("Back");
  });

  test("a critical result, a preliminary report, the final one, and an addendum that outlasts a restart", async () => {
    const { archive } = session;
    let { window } = session;
    await window.fill(FINDINGS, "There is a right pleural effusion.");
    await window.click("Critical result");
    await window.fill("dialog input", `Ward 4${Key.ENTER}`);
    await sign(window, "signPreliminary");

    await window.openPatient("ALONE");
    await window.shows(".report > header .status", ["Preliminary"]);
    await sign(window);

    await window.openPatient("ALONE");
    await window.shows(".report .critical", "told to Ward 4");
    assert.deepEqual(await window.texts(".report textarea"), []);
    await window.press("Also a pneumothorax.");
    await window.shows("[name=addendum]", ["Also a pneumothorax."]);
    await window.deliver("tauri://close-requested", null);
    await window.shows("dialog h2", ["An addendum is not signed"]);
    await window.close();
    assert.deepEqual((await storedReport(archive, studyUid(1))).addenda, []);

    window = session.window = await Window.open(archive);
    await window.openPatient("ALONE");
    await window.shows("[name=addendum]", ["Also a pneumothorax."]);
    await window.click("Sign the addendum");
    await window.click("Record who was told");
    await window.fill("dialog input", `Ward 5${Key.ENTER}`);
    await window.click("Sign", "dialog .primary");
    await window.outwaitSignatures();
    await window.shows(".report > header .status", ["Addended"]);

    const { signed, addenda } = await storedReport(archive, studyUid(1));
    assert.deepEqual(
      signed.map(({ stage, author }) => `${stage} ${author}`),
      [`preliminary ${READER}`, `final ${READER}`],
    );
    assert.match(
      addenda.map(({ text }) => text).join(),
      /^Also a pneumothorax\.\nCritical result told to Ward 5 on [^,]*$/,
    );
    await window.shows(".report .section > span", /^addendum\n/i);
  });

  test("who was told outlasts a crash, and so does a signature in its ten seconds", async () => {
    const { archive } = session;
    let { window } = session;
    const restart = async () => {
      await window.close();
      window = session.window = await Window.open(archive);
      await window.openPatient("ALONE");
    };
    await window.press("It has grown.");
    await window.shows("[name=addendum]", ["It has grown."]);
    await window.click("Critical result");
    await window.fill("dialog input", `Ward 6${Key.ENTER}`);
    await window.shows(".report .critical", /Ward 6/);
    await window.deliver("tauri://close-requested", null);
    await window.shows("dialog h2", ["An addendum is not signed"]);
    await restart();

    await window.shows(".report .critical", /Ward 6/);
    await window.click("Sign the addendum");
    await window.find(".waiting-signature");
    const signing = join(archive.folder, "signing");
    await eventually(async () =>
      assert.match(await readFile(join(signing, readdirSync(signing).join()), "utf8"), /Ward 6/),
    );
    assert.equal((await storedReport(archive, studyUid(1))).addenda.length, 1);
    await restart();
    await eventually(async () => {
      const { addenda } = await storedReport(archive, studyUid(1));
      assert.match(addenda[1]?.text ?? "", /^It has grown\.\nCritical result told to Ward 6/);
    });
    await window.find(".report footer button", "Copy");
  });

  test("copying a report is audited as an export", async () => {
    const { window } = session;
    await window.click("Copy");
    await window.announces("on the clipboard");
    await window.command("settings");
    await window.click("Audit log");
    await window.shows("dialog tbody tr", /Exported ALONE/);
  });

  test("closing the window saves the last keystroke", async () => {
    const { window, archive } = session;
    await window.press(Key.ESCAPE);
    await window.openPatient("SYN-DEMO-3");
    const saves = await Gate.forCalls(window, "save_report");
    await window.fill("[name=impression]", "Just in time");
    await window.deliver("tauri://close-requested", null);
    await saves.holds(1);
    await window.shows(".saved", ["Saving…"]);
    // The window may be gone before it can answer.
    await Promise.allSettled([saves.open()]);
    await eventually(() => assert.rejects(window.texts("main")));
    assert.equal((await storedReport(archive, STUDY)).impression, "Just in time");
  });
});
