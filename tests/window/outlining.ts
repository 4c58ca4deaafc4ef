import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Archive } from "./support/archive";
import { assertNear, middleOf, screenBox, type Box } from "./support/pixels";
import { useWindow } from "./support/suite";
import { eventually, type Point, type Window } from "./support/window";

const OPEN = 'button[aria-label^="Correct the outlines"]';
const CHOSEN = '[aria-label="Finding"] option:checked';

/** Draws a square of this half width around `middle`. */
async function drawAround(window: Window, [x, y]: Point, reach: number): Promise<void> {
  const at = (right: number, down: number) => ({
    x: Math.round(x + right * reach),
    y: Math.round(y + down * reach),
    duration: 0,
  });
  const drawing = window.driver.actions().move(at(-1, -1)).press();
  await drawing.move(at(1, -1)).move(at(1, 1)).move(at(-1, 1)).release().perform();
}

function outlines(window: Window, byReader: boolean): Promise<Box[]> {
  return window.script<Box[]>(
    "return [...document.querySelectorAll(arguments[0])].map((each) => each.getBoundingClientRect().toJSON())",
    `.outlining [data-by-reader="${byReader}"]`,
  );
}

function readersLieAt(window: Window, ...places: Point[]): Promise<void> {
  return eventually(async () => {
    const drawn = await outlines(window, true);
    assert.equal(drawn.length, places.length);
    drawn.forEach((box, index) => assertNear(middleOf(box), places[index] ?? [0, 0], 3, "the outline"));
    await window.find('[aria-label="Correct the outlines"] button:enabled:nth-of-type(1)');
  });
}

describe("correcting outlines", () => {
  const session = useWindow(() => Archive.withDemo());

  test("a reader rejects, adds, redraws and removes outlines, and can go back to the model's", async () => {
    const { window } = session;
    await window.openPatient("SYN-DEMO-3");
    await (await window.find(OPEN)).click();
    await window.shows(CHOSEN, /the model’s/);
    const proposed = await outlines(window, false);
    assert.ok(proposed.length > 0);
    await window.click("Not there");
    await window.shows(CHOSEN, /not there/);
    await readersLieAt(window);

    const [x, y] = middleOf(await screenBox(window, "current"));
    const [left, right, moved]: [Point, Point, Point] = [
      [x - 60, y],
      [x + 60, y],
      [x - 50, y + 10],
    ];
    await drawAround(window, left, 20);
    await readersLieAt(window, left);
    await drawAround(window, right, 20);
    await readersLieAt(window, left, right);
    await drawAround(window, moved, 20);
    await readersLieAt(window, right, moved);
    await window.drag(right, right);
    await readersLieAt(window, moved);

    await window.click("Done");
    await (await window.find(OPEN)).click();
    await readersLieAt(window, moved);
    await window.click("Discard mine");
    await window.shows(CHOSEN, /the model’s/);
    assert.equal((await outlines(window, false)).length, proposed.length);
  });
});
