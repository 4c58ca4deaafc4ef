import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Button, Key } from "selenium-webdriver";
import { Archive } from "./support/archive";
import { clouds, type Film, type Shade } from "./support/films";
import { assertNear, isColoured, isWhite, middleOf, onFitted, screenBox, Screenshot } from "./support/pixels";
import { useWindow } from "./support/suite";
import { compareAnyway, stateChanges } from "./support/verdicts";
import { eventually, type Point, type Window } from "./support/window";

const MARK: Point = [0.625, 0.38];
/** How far the patient stood off in the prior, in fractions of the image. */
const SHIFT: Point = [-0.05, 0.04];

const marked: Shade = (x, y) => (Math.max(Math.abs(x - MARK[0]), Math.abs(y - MARK[1])) < 0.015 ? 1 : clouds(x, y));

/** Neither the image nor its pixels are square. */
const FILM = { id: "MARKED", size: [400, 400], spacing: [0.5, 0.4] } satisfies Partial<Film>;
/** Fitted, this shows its preview, and zoomed in, its stored pixels. */
const STORED_PIXELS = ".film canvas[data-step='1']";
const LARGE = { ...FILM, size: [1301, 1301] } satisfies Partial<Film>;
const SHAPE = 0.8;

/** While the key hides the map, finds the mark in both panes, the current one at `expected`; then the map on both. */
async function mapLiesOnMark(window: Window, expected: Point): Promise<{ prior: Point; current: Point }> {
  const [priorBox, currentBox] = [await screenBox(window, "prior"), await screenBox(window, "current")];
  const marks = await window.holding("hideMap", () =>
    eventually(async () => {
      const screenshot = await Screenshot.of(window);
      const [prior, current] = [
        screenshot.patch(priorBox, isWhite).centre,
        screenshot.patch(currentBox, isWhite).centre,
      ];
      assertNear(current, expected, 2.5, "the mark");
      assert.equal(screenshot.patch(priorBox, isColoured).area, 0, "the key hides the map");
      return { prior, current };
    }),
  );
  await eventually(async () => {
    const screenshot = await Screenshot.of(window);
    assertNear(screenshot.patch(currentBox, isColoured).centre, marks.current, 2, "the map on the current image");
    assertNear(screenshot.patch(priorBox, isColoured).centre, marks.prior, 4, "the map on the prior");
  });
  return marks;
}

async function mapFollowsTheMark(window: Window): Promise<void> {
  // That leaves the panes fewer pixels than the preview has.
  await window.resize(1366, 768);
  await stateChanges(window, {
    effusion: { change: "worsened", at: MARK, onPrior: [MARK[0] + SHIFT[0], MARK[1] + SHIFT[1]] },
  });
  await window.openPatient("MARKED");
  await compareAnyway(window);
  await window.shows(".legend strong", ["Effusion"]);
  await window.find(".toolbar button", "Blink");
  // The amber "Flipped" would be taken for the map.
  await window.script(`document.styleSheets[0].insertRule(".altered { display: none !important }")`);

  const box = await screenBox(window, "current");
  const [centreX, centreY] = middleOf(box).map(Math.round) as Point;
  const fitted = onFitted(box, SHAPE, MARK);
  await mapLiesOnMark(window, fitted);
  await window.shows(STORED_PIXELS, []);

  await window.command("zoom");
  await window.drag([centreX, centreY], [centreX, centreY - 100]);
  await window.shows(STORED_PIXELS, ["", ""]);
  await window.command("pan");
  await window.drag([centreX, centreY], [centreX - 30, centreY + 20]);
  const zoom = Math.exp(0.5);
  const [right, down] = [(fitted[0] - centreX) * zoom - 30, (fitted[1] - centreY) * zoom + 20];
  const { prior, current } = await mapLiesOnMark(window, [centreX + right, centreY + down]);
  const apart = box.x - (await screenBox(window, "prior")).x;
  assertNear([prior[0] + apart, prior[1]], current, 5, "the same anatomy in the linked pane");

  // Turned, the image is fitted anew.
  const refit = Math.min(box.width * SHAPE, box.height) / Math.min(box.width, box.height * SHAPE);
  await window.command("rotate");
  await mapLiesOnMark(window, [centreX - down * refit, centreY + right * refit]);
  await window.command("flip");
  await mapLiesOnMark(window, [centreX + down * refit, centreY + right * refit]);
  await window.shows(STORED_PIXELS, ["", ""]);
}

describe("maps", () => {
  const session = useWindow(() =>
    Archive.withFilms(
      { ...LARGE, study: 1, date: "2025-01-01", shade: (x, y) => marked(x - SHIFT[0], y - SHIFT[1]) },
      { ...LARGE, study: 2, date: "2025-01-02", shade: marked },
      { ...FILM, id: "SINGLE", study: 3, shade: marked },
    ),
  );

  test("a map lands on the right pixels after zoom, pan, rotate and flip", () => mapFollowsTheMark(session.window));

  test("a map opens as an outline that leaves the film bare, and can be tinted and widened", async () => {
    const { window } = session;
    const box = await screenBox(window, "current");
    const coloured = async () => (await Screenshot.of(window)).patch(box, isColoured);
    const [threshold, tint] = [
      await window.find(".legend label:first-of-type input"),
      await window.find(".legend label:last-of-type input"),
    ];
    const { centre } = await coloured();
    assert.deepEqual((await Screenshot.of(window)).colour(centre), [255, 255, 255]);
    await tint.sendKeys(Key.END);
    await eventually(async () => assert.ok(isColoured((await Screenshot.of(window)).colour(centre))));
    const { area } = await coloured();
    await threshold.sendKeys(Key.HOME);
    await eventually(async () => assert.ok((await coloured()).area > 1.5 * area));
    await tint.sendKeys(Key.HOME);
    await eventually(async () => assert.deepEqual((await Screenshot.of(window)).colour(centre), [255, 255, 255]));
    assert.ok((await coloured()).area > 100, "the outline stays");
  });

  test("the middle button pans, whatever the tool", async () => {
    const { window } = session;
    await window.openPatient("SINGLE");
    await window.command("window");
    const box = await screenBox(window, "current");
    const [x, y] = onFitted(box, SHAPE, MARK);
    await window.drag(middleOf(box), middleOf(box, 40, -25), Button.MIDDLE);
    await eventually(async () =>
      assertNear((await Screenshot.of(window)).patch(box, isWhite).centre, [x + 40, y - 25], 2.5, "the mark"),
    );
  });
});
