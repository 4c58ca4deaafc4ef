import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive } from "./support/archive";
import { clouds, studyUid, type Film, type Shade } from "./support/films";
import { assertNear, isWhite, middleOf, onFitted, screenBox, Screenshot, type Box } from "./support/pixels";
import { useWindow } from "./support/suite";
import { stateChanges } from "./support/verdicts";
import { eventually, type Point, type Window } from "./support/window";

const FINDINGS = "[name=findings]";
const NAME = "Right upper zone nodule";
/** 300 mm a side. */
const FILM = { size: [600, 600], spacing: [0.5, 0.5], calibrated: true } satisfies Partial<Film>;
const NODULE: Point = [0.3, 0.3];

/** A chest that stands `shift` to the right, with a white nodule of this diameter. */
function chest(millimetres: number, shift = 0): Shade {
  return (x, y) =>
    Math.hypot(x - shift - NODULE[0], y - NODULE[1]) < millimetres / 600 ? 1 : 0.8 * clouds(x - shift, y);
}

/** Finds the nodule on the screen, and drags from one edge of it to the other. */
async function measureNodule(window: Window, side: "prior" | "current"): Promise<void> {
  const { centre, area } = (await Screenshot.of(window)).patch(await screenBox(window, side), isWhite);
  const radius = Math.sqrt(area / Math.PI);
  await window.drag([centre[0] - radius, centre[1]], [centre[0] + radius, centre[1]]);
}

/** Waits until the lesion that is sought has been brought to the middle of its pane. */
async function zoomedIn(window: Window, side: "prior" | "current"): Promise<void> {
  const box = await screenBox(window, side);
  await eventually(async () =>
    assertNear((await Screenshot.of(window)).patch(box, isWhite).centre, middleOf(box), 25, "the nodule"),
  );
}

describe("lesions and tubes over time", () => {
  const session = useWindow(async () => {
    const archive = await Archive.withDemo();
    await archive.import(
      { ...FILM, id: "NODULE", study: 1, date: "2025-03-03", shade: chest(9) },
      { ...FILM, id: "NODULE", study: 2, date: "2025-06-10", shade: chest(14, 0.06) },
      { ...FILM, id: "NODULE", study: 3, date: "2025-09-02", shade: chest(20, -0.04) },
      ...[4, 5, 6, 7].map((study) => ({ ...FILM, id: "TUBE", study, date: `2025-01-0${study}`, view: "AP" })),
    );
    const reports = ["Endotracheal tube. Left chest drain.", "Endotracheal tube, unchanged.", "Extubated."];
    for (const [day, findings] of reports.entries()) {
      await archive.run("report", "edit", studyUid(4 + day), "--findings", findings, "--impression", "As above.");
      await archive.run("report", "sign", studyUid(4 + day), "--acknowledge");
    }
    return archive;
  });

  test("a named measurement can be taken on the prior too, and its sentence then compares", async () => {
    const { window } = session;
    await window.openPatient("NODULE");
    await window.command("stepInTimeline");
    await window.shows(".pane.current .when", "10 Jun 2025");
    await window.imagesShown();
    await window.command("length");
    await measureNodule(window, "current");
    await window.click("Distance", ".measured .name");
    await window.press(NAME, Key.ENTER);
    await window.find(".measured .name", NAME);
    await window.click("Put into the report");
    await window.shows(FINDINGS, `${NAME}, 14 mm.`);

    await window.click("Measure it on the prior too");
    await zoomedIn(window, "prior");
    await measureNodule(window, "prior");
    await window.shows(FINDINGS, /\nRight upper zone nodule, 14 mm, previously 9 mm on 3 March\.$/);
  });

  test("the next film proposes its place and no size, and one key and a drag write the sentence", async () => {
    const { window } = session;
    await window.command(["stepInTimeline", 1]);
    await window.shows(".unmeasured", [`${NAME} 14 mm on 10 June`]);
    const ring = await window.script<Box>(
      "return arguments[0].getBoundingClientRect().toJSON()",
      await window.find(".pane.current .rings circle"),
    );
    assertNear(
      middleOf(ring),
      onFitted(await screenBox(window, "current"), 1, [NODULE[0] - 0.04, NODULE[1]]),
      5,
      "the ring",
    );
    await window.shows(".pane.current .measurements g", []);

    await window.command("nextLesion");
    await zoomedIn(window, "current");
    await measureNodule(window, "current");
    await window.shows(FINDINGS, `${NAME}, 20 mm, previously 14 mm on 10 June.`);
    await window.shows(".unmeasured, .rings circle", []);
  });

  test("the course view charts its size", async () => {
    const { window } = session;
    await window.command("series");
    await window.shows(".lesion text", ["9", "14", "20"]);
    await window.shows(".lesion figcaption", [`${NAME} 20 mm`]);
    await window.shows(".lesion polyline", [""]);
  });

  test("a model's nodule gives a place and a name, and the reader gives the size", async () => {
    const { window } = session;
    const outline: Point[] = [
      [0.28, 0.26],
      [0.34, 0.26],
      [0.34, 0.32],
      [0.28, 0.32],
    ];
    await stateChanges(window, { nodule: { level: "possible", side: "right", outline } });
    await window.openPatient("SYN-DEMO-2");
    await window.click("Measure and follow the nodule");
    await window.shows(".rings text", [NAME]);
    await window.shows(".measurements g", []);
    const box = await screenBox(window, "current");
    await window.drag(middleOf(box, -20), middleOf(box, 20));
    await window.shows(FINDINGS, /Right upper zone nodule, \d+ mm/);
  });

  test("two clicks measure from tip to carina and write the sentence, and a third writes nothing", async () => {
    const { window } = session;
    await window.openPatient("TUBE");
    await window.command("tip_to_carina");
    const box = await screenBox(window, "current");
    for (const y of [0.2, 0.34, 0.5, 0.6]) await window.drag(onFitted(box, 1, [0.5, y]), onFitted(box, 1, [0.5, y]));
    await window.shows(FINDINGS, /^Tubes and lines: Endotracheal tube with its tip 4\.[1-3] cm above the carina\.$/);
    await window.shows(".measurements g", /^4\.\d cm above$/);
  });

  test("the course view shows when each device came and went, and calls none removed that was only left out", async () => {
    const { window } = session;
    await window.command("series");
    await window.shows(".device figcaption", [
      "Endotracheal tube From 4 Jan, out by 6 Jan",
      "Left chest drain From 4 Jan, not mentioned since 4 Jan",
    ]);
  });
});
