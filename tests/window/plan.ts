import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Archive } from "./support/archive";
import { isColoured, middleOf, screenBox, Screenshot, type Box } from "./support/pixels";
import { draftSentences, useWindow } from "./support/suite";
import { eventually, type Window } from "./support/window";

function boxOf(window: Window, css: string): Promise<Box> {
  return window.script("return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", css);
}

/** The patient has a dense right upper lobe that has grown, and a small left effusion that has not. */
describe("one account of a study", () => {
  const session = useWindow(() => Archive.withDemo());

  test("the draft leads with the opacity, placed, and the findings panel says the same", async () => {
    const { window } = session;
    await window.openPatient("SYN-DEMO-5");
    const [first = "", second = ""] = await draftSentences(window);
    assert.equal(first, "Dense consolidation in the right upper and middle zones, increased.");
    assert.match(second, /left pleural effusion/i);
    await window.shows(".finding", /^Lung opacity Worsened, right.*\nEffusion Present, left/);
    await window.shows(".undetermined", ["Change could not be determined: effusion."]);
  });

  test("resting on a sentence lights its place on both films, and leaving it puts the light out", async () => {
    const { window } = session;
    await window.click("Remove the map");
    const boxes = [await screenBox(window, "prior"), await screenBox(window, "current")];
    const restOn = async (css: string, text: string) =>
      window.driver
        .actions()
        .move({ origin: await window.find(css, text), duration: 0 })
        .perform();
    // The patient's right is the picture's left.
    for (const [sentence, across, down] of [
      ["ight", -1, -1],
      ["left pleural", 1, 1],
    ] as const) {
      await eventually(async () => {
        await restOn(".draft .words", sentence);
        const screenshot = await Screenshot.of(window);
        for (const box of boxes) {
          const [[x, y], [middleX, middleY]] = [screenshot.patch(box, isColoured).centre, middleOf(box)];
          assert.deepEqual([Math.sign(x - middleX), Math.sign(y - middleY)], [across, down], sentence);
        }
      });
    }
    await restOn(".patient h1", "");
    await window.shows(".anatomy .lit", []);
  });

  test("the outlines can be shown, and dragging an end makes the model's ratio the reader's own", async () => {
    const { window } = session;
    const proposed = await eventually(async () => (await window.find(".measured .proposed strong")).getText());
    assert.ok((await draftSentences(window)).some((sentence) => sentence.includes(`ratio ${proposed}.`)));
    await window.shows(".measurements circle", []);

    await window.command("outlines");
    await window.shows(".anatomy polygon", ["", "", "", "", "", ""]);
    await window.find(".pane.current .measurements circle");
    const [x, y] = middleOf(await boxOf(window, ".pane.current .measurements circle"));
    await window.drag([x, y], [x - 25, y]);
    await window.shows(".measured .proposed", []);
    await window.command("outlines");
    await window.shows(".anatomy polygon", []);
    await window.shows(".measurements circle", ["", "", "", ""]);
    assert.ok(Number(await window.text(".measured strong")) > Number(proposed) + 0.03);
  });

  test("the study before it has the opacity as new, in the panel and on the map", async () => {
    const { window } = session;
    await window.command("stepInTimeline");
    await window.shows(".finding", /^Lung opacity New, right/);
    await window.shows(".legend strong", ["Lung opacity"]);
  });
});
