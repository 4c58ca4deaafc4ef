import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Archive } from "./support/archive";
import { Gate } from "./support/gate";
import { isBlue, isColoured, isOrange, screenBox, Screenshot, type Colour } from "./support/pixels";
import { useWindow } from "./support/suite";
import { stateChanges } from "./support/verdicts";
import { eventually, type Window } from "./support/window";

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

describe("the Change panel", () => {
  const session = useWindow(() => Archive.withDemo());

  test("it leads with what changed, in words, and the study opens with the strongest change's map", async () => {
    const { window } = session;
    await stateChanges(window, {
      pneumothorax: { change: "unchanged", side: "left", sure: 0.99 },
      opacity: { change: "new", side: "right", zone: "upper", sure: 0.7 },
      effusion: { change: "improved", side: "both", sure: 0.9 },
    });
    await window.openPatient("SYN-DEMO-5");
    await window.shows(".change li > .finding", [
      "Lung opacity New, right upper zone",
      "Effusion Improved, both sides",
      "Pneumothorax Unchanged, left",
    ]);
    await window.shows(".folded", /^Ruled out:( ?(nodule|edema|atelectasis|cardiomegaly)){4}$/i);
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

  test("a change that the reader has denied keeps its map until they leave, and then no longer opens", async () => {
    const { window } = session;
    await window.openPatient("SYN-DEMO-4");
    await window.shows(".legend strong", ["Effusion"]);
    await window.click("Stable", ".confirmation button");
    await window.shows("[data-chosen=true] .record", ["You corrected “Improved, both sides”"]);
    await window.openPatient("SYN-DEMO-5");
    await window.openPatient("SYN-DEMO-4");
    await window.shows(".legend strong", ["Lung opacity"]);
  });

  test("with no stated change there is no map, and an uncertain finding's has no colour", async () => {
    const { window } = session;
    await stateChanges(window, { effusion: { side: "left" }, opacity: { change: "unchanged" } });
    await window.openPatient("SYN-DEMO-2");
    await window.shows(".change", "Change could not be determined: effusion.");
    assert.deepEqual(await window.texts(".map, .legend"), []);

    await window.click("Effusion", ".finding");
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
