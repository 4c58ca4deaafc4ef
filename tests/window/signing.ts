import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive } from "./support/archive";
import { studyUid } from "./support/films";
import { onFitted, screenBox } from "./support/pixels";
import { draftSentences, sign, storedReport, useWindow } from "./support/suite";
import { eventually, type Point } from "./support/window";

const [FINDINGS, IMPRESSION] = ["[name=findings]", "[name=impression]"];
const YESTERDAY = "Tracheostomy in place. There is a new right chest drain. Left central line with its tip in the SVC.";

describe("signing", () => {
  const session = useWindow(async () => {
    const archive = await Archive.withDemo();
    const days = (id: string, first: number, count: number) =>
      Array.from({ length: count }, (_, day) => ({ id, study: first + day, date: `2020-01-0${day + 1}` }));
    await archive.import(
      ...days("NORMAL", 1, 1),
      ...days("WARD", 2, 3).map((film) => ({ ...film, urgent: true })),
      ...days("TENSION", 5, 1),
      ...days("HEART", 6, 1),
    );
    await archive.import(
      { id: "TWO", study: 7 },
      { id: "TWO", study: 7, view: "LL", shade: (x) => x },
      { id: "LAST", study: 8 },
    );
    await archive.run(
      "report",
      "sign",
      studyUid(2),
      "--findings",
      YESTERDAY,
      "--impression",
      "Devices.",
      "--acknowledge",
    );
    return archive;
  });

  async function strokesOf(work: () => Promise<void>): Promise<number> {
    const before = session.window.strokes;
    await work();
    await session.window.find(".waiting-signature");
    return session.window.strokes - before;
  }

  test("a normal film takes two chords, and is final only once the wait is over", async (context) => {
    const { window, archive } = session;
    await window.openPatient("NORMAL");
    await window.find(FINDINGS);
    const strokes = await strokesOf(() => window.command("normal", "sign"));
    context.diagnostic(`a normal film: ${strokes} strokes`);
    assert.ok(strokes <= 5);

    await window.command("takeBack");
    await window.shows(".patient header", "NORMAL");
    await window.find(FINDINGS);
    await window.press(" Second thoughts.");
    await window.command("sign");
    await window.find(".waiting-signature");
    assert.equal((await storedReport(archive, studyUid(1))).status, "draft");
    await window.outwaitSignatures();
    const { signed, technique } = await storedReport(archive, studyUid(1));
    assert.deepEqual(
      [signed.map(({ content }) => content.text.findings.endsWith(" Second thoughts.")), technique],
      [[true], "PA view."],
    );
  });

  test("yesterday's devices are asked about, and each takes one key", async (context) => {
    const { window, archive } = session;
    await window.command("search");
    await window.fill(".search input", "WARD");
    await window.shows(".worklist li .when", ["2 Jan 2020", "3 Jan 2020", "1 Jan 2020"]);
    await window.command("press");
    await window.shows(".standing q", [
      "Tracheostomy in place",
      "Right chest drain",
      "Left central line with its tip in the SVC",
    ]);
    await window.command("none");
    // One key is one step to undo, however slowly it is typed.
    await window.fill(IMPRESSION, "A");
    await window.command("sign");
    await window.shows(".checks .note", /Tracheostomy.*\n.*chest drain.*\n.*central line/);
    await window.press(Key.ESCAPE);
    await window.command("undo", "undo");
    await window.shows(FINDINGS, ["Tubes and lines: [describe, or none]"]);

    const strokes = await strokesOf(() =>
      window.command("unchanged", "unchanged", "unchanged", "allUnchanged", "sign"),
    );
    context.diagnostic(`an unchanged ward film with three devices: ${strokes} strokes`);
    assert.ok(strokes <= 8);

    // The patient's next film opens while that signature waits, and starts from its text.
    await window.shows(".pane.current .when", "3 Jan 2020");
    await window.shows(".standing q", /^Tracheostomy in place\nRight chest drain\nLeft central/);
    await window.command("unchanged", "gone", "reword");
    await window.press("Left central line, now in the atrium");
    await window.shows(FINDINGS, [
      "Tubes and lines: Tracheostomy in place, unchanged. The right chest drain has been removed. Left central line, now in the atrium.",
    ]);
    await window.outwaitSignatures();
    const { findings, impression, comparison } = await storedReport(archive, studyUid(3));
    assert.equal(findings.match(/, unchanged\./g)?.length, 3);
    assert.deepEqual(
      [impression, comparison],
      ["No significant change since the prior radiograph.", "Radiograph of 1 Jan 2020 (PA)."],
    );
    assert.match(await archive.run("report", "export", studyUid(3)), /carried over from the prior report/);
  });

  test("a new finding that the draft states takes three chords", async (context) => {
    const { window } = session;
    await window.openPatient("SYN-DEMO-5");
    await draftSentences(window);
    const strokes = await strokesOf(() => window.command("acceptAll", "none", "sign"));
    context.diagnostic(`a drafted finding: ${strokes} strokes`);
    assert.ok(strokes <= 5);
    await window.command("takeBack");
    await window.shows(IMPRESSION, /consolidation/i);
  });

  test("a finding that is denied and affirmed, and of which nobody was told, stops the signature", async () => {
    const { window } = session;
    await window.openPatient("TENSION");
    await window.fill(FINDINGS, "No pneumothorax.");
    await window.command("sign");
    await window.shows(".checks .note", ["The impression is empty."]);
    await window.press(Key.ESCAPE);
    await window.fill(IMPRESSION, "Large right tension pneumothorax.");
    await window.command("sign");
    await window.shows(".checks .note", /both affirmed and denied.*\n.*no record of who was told/);
    await window.command("critical");
    await window.fill("dialog input", `Ward 4${Key.ENTER}`);
    await window.shows(".checks .note", /^[^\n]*both affirmed and denied[^\n]*$/);
    assert.deepEqual(await window.texts(".waiting-signature"), []);
  });

  test("a ratio in the text follows its drawing until it is signed, and is fixed after", async () => {
    const { window, archive } = session;
    await window.openPatient("HEART");
    const box = await screenBox(window, "current");
    const drag = (from: Point, to: Point) => window.drag(onFitted(box, 0.75, from), onFitted(box, 0.75, to));
    await window.command("normal", "cardiothoracic_ratio");
    await drag([0.3, 0.5], [0.636, 0.5]);
    await drag([0.1, 0.7], [0.9, 0.7]);
    await window.click("Put into the report");
    await window.shows(FINDINGS, /ratio is 0\.42\.$/);
    await window.command("window");
    await drag([0.636, 0.5], [0.764, 0.5]);
    await window.shows(FINDINGS, /abnormality\. The cardiothoracic ratio is 0\.58\.$/);
    await sign(window);

    await window.openPatient("HEART");
    await window.shows(".measurements text", ["0.58"]);
    assert.deepEqual(await window.texts(".measurements circle, .measured button:enabled"), []);
    assert.match((await storedReport(archive, studyUid(6))).findings, /0\.58\.$/);
  });

  test("a lateral view that never came on screen is pointed out", async () => {
    const { window } = session;
    await window.script(
      `const next = fetch, lateral = arguments[0];
      window.held = [];
      window.fetch = (url, request) => url.endsWith("/pixels") && held && JSON.parse(request.body).image === lateral
        ? new Promise((pass) => held.push(pass)).then(() => next(url, request)) : next(url, request);`,
      (await session.archive.json<{ image: number; view: string }[]>("images", studyUid(7))).find(
        ({ view }) => view === "LL",
      )?.image,
    );
    await window.command("search");
    await window.fill(".search input", "TWO");
    await window.command("press");
    await window.shows(".patient header", "TWO");
    await window.find(".pane .film");
    await window.find(FINDINGS);
    await window.command("normal", "sign");
    await window.shows(".checks .note", ["The lateral image of this study has not been on screen."]);
    await window.press(Key.ESCAPE);
    await window.script("held.forEach((pass) => pass()); held = null");
    await window.imagesShown();
    await window.command("sign");
    await window.outwaitSignatures();
  });

  test("closing the window makes a signature that is waiting", async () => {
    const { window, archive } = session;
    await window.openPatient("LAST");
    await window.find(FINDINGS);
    await window.command("normal", "sign");
    await window.shows(".waiting-signature", "LAST");
    await window.deliver("tauri://close-requested", null);
    await eventually(() => assert.rejects(window.texts("main")));
    assert.equal((await storedReport(archive, studyUid(8))).status, "final");
  });
});
