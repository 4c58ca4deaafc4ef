import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Archive } from "./support/archive";
import { Gate } from "./support/gate";
import {
  assertNear,
  isBlue,
  isColoured,
  isOrange,
  middleOf,
  onFitted,
  screenBox,
  Screenshot,
  type Colour,
} from "./support/pixels";
import { useWindow } from "./support/suite";
import { stateChanges } from "./support/verdicts";
import { eventually, type Point, type Window } from "./support/window";

const DEMO_SHAPE = 39 / 36;

function around([x, y]: Point): Point[] {
  return Array.from({ length: 12 }, (_, step) => [x + 0.06 * Math.cos(step / 1.91), y + 0.06 * Math.sin(step / 1.91)]);
}

/** Waits until both films have this colour on them, or until neither has. */
async function bothFilms(window: Window, have: boolean, colour: (colour: Colour) => boolean): Promise<void> {
  const boxes = [await screenBox(window, "prior"), await screenBox(window, "current")];
  await eventually(async () => {
    const screenshot = await Screenshot.of(window);
    assert.deepEqual(
      boxes.map((box) => screenshot.patch(box, colour).area > 0),
      [have, have],
    );
  });
}

describe("the findings panel", () => {
  const session = useWindow(() => Archive.withDemo());

  test("it leads with what changed, in words, and the study opens with the strongest change's map", async () => {
    const { window } = session;
    await stateChanges(window, {
      effusion: { change: "improved", side: "both" },
      opacity: { change: "new", side: "right", zone: "upper" },
      pneumothorax: { change: "unchanged", side: "left" },
    });
    await window.openPatient("SYN-DEMO-5");
    await window.shows(".change li > .finding", [
      "Lung opacity New, right upper zone",
      "Effusion Improved, both sides",
      "Pneumothorax Unchanged, left",
    ]);
    await window.shows(".folded", /^Ruled out:( ?(nodule or mass|edema|atelectasis|cardiomegaly)){4}$/i);
    await window.shows(".legend strong", ["Effusion"]);
    await bothFilms(window, true, isBlue);
    await bothFilms(window, false, isOrange);
  });

  test("the key goes through the maps from the strongest change on, and a removed map stays away", async () => {
    const { window } = session;
    await window.command("nextMap");
    await window.shows(".legend strong", ["Lung opacity"]);
    await bothFilms(window, true, isOrange);
    await window.click("Remove the map");
    await bothFilms(window, false, isColoured);
  });

  test("a change that the reader has denied keeps its map", async () => {
    const { window } = session;
    await window.openPatient("SYN-DEMO-4");
    await window.shows(".legend strong", ["Effusion"]);
    await window.click("Stable", ".confirmation button");
    await window.shows("[data-chosen=true] .record", ["You corrected “Improved, both sides”"]);
    await window.shows(".legend strong", ["Effusion"]);
  });

  test("with no stated change there is no map, and an uncertain finding's has no colour", async () => {
    const { window } = session;
    await stateChanges(window, { effusion: { side: "left" }, opacity: { change: "unchanged" } });
    await window.openPatient("SYN-DEMO-2");
    await window.shows(".change", "Change could not be determined: effusion.");
    assert.deepEqual(await window.texts(".map, .legend"), []);

    await window.click("Show a change map");
    await window.shows(".legend strong", ["Effusion"]);
    await window.shows(".legend", "Not the verdict");
    await window.shows(".legend [aria-pressed=true]", ["Worsened"]);
    await window.shows(".map .outline:not([d=''])", ["", ""]);
    await bothFilms(window, false, isColoured);
  });

  test("a folded finding gets a row when it is chosen, and keeps it once it is corrected", async () => {
    const { window } = session;
    await window.click("Edema", ".folded .finding");
    await window.click("Worsened", ".confirmation button");
    await window.find(".verdict.worsened [aria-label='Your verdict']");
    await window.click("Remove the map");
    await window.shows(".change li:last-child", /^Edema Worsened/);
    assert.doesNotMatch(await window.text(".folded"), /edema/i);
  });

  test("where one lung worsens and the other clears, the panel and the map show both", async () => {
    const { window } = session;
    await stateChanges(window, {
      opacity: { change: "worsened", side: "right", at: [0.3, 0.4], improvedAt: [0.7, 0.6] },
    });
    await window.openPatient("SYN-DEMO-3");
    await window.shows(".change .verdict", ["Worsened, right", "Improved, left"]);
    await window.shows(".legend [aria-pressed=true]", ["Improved", "Worsened"]);
    for (const box of [await screenBox(window, "prior"), await screenBox(window, "current")]) {
      await eventually(async () => {
        const screenshot = await Screenshot.of(window);
        assertNear(screenshot.patch(box, isOrange).centre, onFitted(box, DEMO_SHAPE, [0.3, 0.4]), 4, "the worse lung");
        assertNear(screenshot.patch(box, isBlue).centre, onFitted(box, DEMO_SHAPE, [0.7, 0.6]), 4, "the better lung");
      });
    }
  });

  test("a film without a prior has the same panel, with its doubts, and each row outlines its lesion", async () => {
    const { window } = session;
    const [apex, base]: [Point, Point] = [
      [0.68, 0.25],
      [0.3, 0.7],
    ];
    await stateChanges(window, {
      pneumothorax: { level: "possible", side: "left", outline: around(apex) },
      effusion: { side: "right", outline: around(base) },
    });
    await window.click("", ".timeline li:first-child .icon-button");
    await window.shows(".pane header", "No prior");
    await window.shows(".change li > .finding", ["Effusion Present, right", "Pneumothorax Possible, left"]);
    assert.doesNotMatch(await window.text(".said"), /change/i);
    const box = await screenBox(window, "current");
    const outlines = (at: Point) =>
      eventually(async () =>
        assertNear(
          (await Screenshot.of(window)).patch(box, isColoured).centre,
          onFitted(box, DEMO_SHAPE, at),
          6,
          "the outline",
        ),
      );
    await window.driver
      .actions()
      .move({ origin: await window.find(".finding", "Effusion"), duration: 0 })
      .perform();
    await outlines(base);
    await window.click("Pneumothorax", ".finding");
    await window.drag(middleOf(box), middleOf(box));
    await window.shows(".legend[aria-label=Outline] strong", ["Pneumothorax"]);
    await outlines(apex);
    await window.shows(".map", []);
  });

  test("on a small screen a row for every finding scrolls, and what is not assessed stays in sight", async () => {
    const { window } = session;
    await window.resize(1366, 768);
    const all = ["pneumothorax", "opacity", "nodule", "edema", "effusion", "atelectasis", "cardiomegaly"];
    await stateChanges(window, Object.fromEntries(all.map((finding) => [finding, {}])));
    await window.alterAnswers("compare", `({ not_assessed }) => not_assessed.chief.unshift("hernia")`);
    await window.openPatient("SYN-DEMO-6");
    await window.shows(".unassessed", /^Not assessed: hernia, tubes and lines, bones, the mediastinum, \d+ more$/);
    const isInSight = `const { left, bottom } = document.querySelector(arguments[0]).getBoundingClientRect();
      return document.elementFromPoint(left + 20, bottom - 2).matches(arguments[0])`;
    assert.equal(await window.script(isInSight, ".unassessed"), true);
    await window.script(`document.querySelector(".said").scrollTop = 1000`);
    assert.equal(await window.script(isInSight, ".undetermined"), true);
    await window.click("more", ".unassessed button");
    await window.shows(".unassessed", "free air");
  });

  test("the films do not move when the map arrives", async () => {
    const { window } = session;
    await stateChanges(window, { effusion: { change: "worsened" } });
    const comparisons = await Gate.forAnswers(window, "compare");
    await window.openPatient("SYN-DEMO-1");
    const before = await screenBox(window, "current");
    await comparisons.open();
    await window.shows(".legend strong", ["Effusion"]);
    assert.deepEqual(await screenBox(window, "current"), before);
  });
});
