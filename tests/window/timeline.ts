import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { PNG } from "pngjs";
import { Archive, scratchFolder } from "./support/archive";
import type { Film } from "./support/films";
import { chooseMap, draftSentences, useWindow } from "./support/suite";
import { eventually } from "./support/window";

const SERIES: Film[] = [
  { id: "SERIES", study: 1, date: "2023-01-10", view: "PA" },
  { id: "SERIES", study: 2, date: "2024-03-10", time: "06:10", view: "AP" },
  { id: "SERIES", study: 3, date: "2024-03-10", time: "18:30", view: "AP" },
  { id: "SERIES", study: 4, date: "2024-03-13", view: "PA" },
];
const UNDATED: Film[] = [5, 6].map((study) => ({ id: "UNDATED", study }));
const LONG: Film[] = Array.from({ length: 200 }, (_, day) => ({
  id: "LONG",
  study: 100 + day,
  date: new Date(Date.UTC(2020, 0, 1 + day)).toISOString().slice(0, 10),
}));

/** Twenty days of intensive care, and a PA prior from before them, so that its button takes room too. */
const INTENSIVE: Film[] = Array.from({ length: 20 }, (_, day) => ({
  id: "INTENSIVE",
  study: 400 + day,
  date: `2024-05-${10 + day}`,
  view: day % 19 === 0 ? "PA" : "AP",
}));

describe("the timeline", () => {
  const session = useWindow(async () => {
    const archive = await Archive.withDemo();
    await archive.import(...SERIES, ...UNDATED, ...LONG, ...INTENSIVE);
    return archive;
  });

  test("studies stand in order with thumbnails, intervals and status", async () => {
    const { window } = session;
    await window.openPatient("SERIES");
    await window.shows(".timeline .when", ["10 Jan 2023", "10 Mar 2024", "10 Mar 2024", "13 Mar 2024"]);
    await window.shows(".timeline .interval", ["+14 mo", "same day", "+3 d"]);
    await window.shows(".timeline .status", ["Unread", "Unread", "Unread", "Unread"]);
    const loaded = `return [...document.querySelectorAll(".timeline img")].filter((each) => each.naturalWidth > 0).length`;
    await eventually(async () => assert.equal(await window.script(loaded), 4));
  });

  test("the latest prior hangs itself, and a click or a key hangs another", async () => {
    const { window } = session;
    await window.shows(".pane.prior .when", ["10 Mar 2024 18:30, AP"]);
    await window.command("stepPrior");
    await window.shows(".pane.prior .when", ["10 Mar 2024 06:10, AP"]);
    await window.command(["stepPrior", 1]);
    await window.shows(".pane.prior .when", ["10 Mar 2024 18:30, AP"]);
    await window.click("Latest PA prior");
    await window.shows(".pane.prior .when", ["10 Jan 2023, PA"]);
    await window.command("stepInTimeline");
    await window.shows(".pane.current .when", ["10 Mar 2024 18:30, AP"]);
    await window.shows(".pane.prior .when", ["10 Mar 2024 06:10, AP"]);
  });

  test("studies in unknown order hang side by side, with no direction of change", async () => {
    const { window } = session;
    await window.openPatient("UNDATED");
    await window.shows(".timeline .when", ["Undated", "Undated"]);
    await window.click("Undated", ".timeline li:not(.current) .tile");
    await window.shows(".pane.prior h2", /^not a prior$/i);
    await window.shows(".change", "no direction of change");
    assert.deepEqual(await window.texts(".verdict:is(.worsened, .stable, .improved), .undetermined, .map"), []);
  });

  test("the undated films of a data set go by their numbers", async () => {
    const { window, archive } = session;
    const folder = scratchFolder();
    const rows = [3, 18].map((order) => {
      const png = new PNG({ width: 32, height: 32 });
      png.data.forEach((_, at) => (png.data[at] = at % 4 === 3 ? 255 : (at >> 4) + order));
      writeFileSync(join(folder, `${order}.png`), PNG.sync.write(png));
      return `NUMBERED,n${order},,PA,${order}.png,${order}\n`;
    });
    writeFileSync(join(folder, "studies.csv"), `patient_id,study_id,study_date,view,image,order\n${rows.join("")}`);
    await archive.run("import", folder);
    await window.openPatient("NUMBERED");
    await window.shows(".timeline .when", ["Film 3", "Film 18"]);
    await window.shows(".pane .when", ["Film 3, PA", "Film 18, PA"]);
    await window.hints(".timeline .current .tile", "Film 18, date unknown");
    await window.find(".timeline button", "Read film 3");
    await window.shows("[name=comparison]", ["Film 3 of the series, date unknown (PA)."]);
  });

  test("with 200 studies the open one is in view, and the first can be the prior", async () => {
    const { window } = session;
    await window.openPatient("LONG");
    assert.equal((await window.texts(".timeline li")).length, 200);
    const inView = `const { x, y, width, height } = arguments[0].getBoundingClientRect();
      return arguments[0].contains(document.elementFromPoint(x + width / 2, y + height / 2))`;
    assert.equal(await window.script(inView, await window.find(".timeline .current .tile")), true);
    await window.click("1 Jan 2020", ".timeline .tile");
    await window.shows(".pane.prior .when", ["1 Jan 2020, PA"]);
  });

  test("twenty studies fit a screen of 1366 by 768, each with its day", async (context) => {
    const { window } = session;
    const frame = window.driver.manage().window();
    const before = await frame.getRect();
    context.after(() => frame.setRect(before));
    await window.resize(1366, 768);
    await window.openPatient("INTENSIVE");
    await window.find(".timeline button", "Latest PA prior");
    await window.shows(
      ".timeline .brief",
      INTENSIVE.map((_, day) => `${10 + day} May ${day ? "+1 d" : 2024}`),
    );
    const cutShort = `return [...document.querySelectorAll(".timeline :is(ol, .brief)")]
      .filter((each) => each.scrollWidth > each.clientWidth).length`;
    assert.equal(await window.script(cutShort), 0);
    await window.click("12 May", ".timeline .tile");
    await window.shows(".pane.prior .when", ["12 May 2024, AP"]);
  });

  test("it marks the studies that the draft used, and the findings show their course", async () => {
    const { window, archive } = session;
    await window.openPatient("SYN-DEMO-4");
    await draftSentences(window);
    const { history } = await archive.json<{ history: string[] }>("draft", "SYN-DEMO-4-3");
    assert.ok(history.length > 0);
    assert.equal((await window.texts(".timeline .used")).length, history.length);
    await window.find(".change .course circle");
    const rows = (await window.texts(".change li")).length;
    await eventually(async () => assert.equal((await window.texts(".course circle")).length, rows * 3));
    assert.match(await window.text(".course title"), /^The share of the chest that the model outlines/);
  });

  test("an older prior is compared anew, with a flag that a newer one exists", async () => {
    const { window, archive } = session;
    await window.click("", ".timeline li:first-child .tile");
    await window.shows(".change .warning", /newer|more recent/i);
    const { plan } = await archive.json<{ plan: { verdict: string }[] }>("compare", "SYN-DEMO-4-1", "SYN-DEMO-4-3");
    const shown = await window.script<string[]>(
      `return [...document.querySelectorAll(".verdict, .folded .finding")].map((each) =>
        each.classList[1] ?? (each.parentElement.textContent.startsWith("Ruled out") ? "absent" : "uncertain"))`,
    );
    assert.deepEqual(shown.toSorted(), plan.map(({ verdict }) => verdict).toSorted());
  });

  test("the reader's verdict replaces the model's, and is kept", async () => {
    const { window } = session;
    await window.openPatient("SYN-DEMO-6");
    await chooseMap(window, "Edema");
    await window.click("Improved", ".confirmation button");
    await window.find(".verdict.improved [aria-label='Your verdict']");
    await window.openPatient("UNDATED");
    await window.openPatient("SYN-DEMO-6");
    await window.shows(".finding:has([aria-label='Your verdict'])", /^Edema Improved/);
  });
});
