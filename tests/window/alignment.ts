import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Archive } from "./support/archive";
import { clouds, type Film, type Shade } from "./support/films";
import {
  assertNear,
  isBlue,
  isColoured,
  isOrange,
  middleOf,
  onFitted,
  screenBox,
  Screenshot,
  type Box,
} from "./support/pixels";
import { chooseMap, useWindow } from "./support/suite";
import { compareAnyway, stateChanges } from "./support/verdicts";
import { eventually, type Point, type Window } from "./support/window";

const FILM = { size: [400, 400], spacing: [0.5, 0.4] } satisfies Partial<Film>;
const SHAPE = 0.8;
const NEW: Point = [0.68, 0.38];
const CLEARED: Point = [0.3, 0.6];

/** Where a point of the current image lies on the prior: shifted, and bent as no affine map could undo. */
const bent = ([x, y]: Point): Point => [x - 0.04, y + 0.01 + 0.025 * Math.cos(2 * Math.PI * (x - 0.5))];
const straightened = (x: number, y: number): Point => [x + 0.04, y - bent([x + 0.04, 0])[1]];

/** Clouds, with a grain for the finer stages of alignment to hold on to. */
const tissue: Shade = (x, y) =>
  0.1 + 0.8 * clouds(x, y) + 0.04 * Math.sin(50 * x + 9 * y * y) * Math.sin(61 * y + 7 * x * x);
const patch = ([x, y]: Point, centre: Point) => 0.3 * Number(Math.hypot(x - centre[0], y - centre[1]) < 0.04);

/** Where the reader says that a point of the unlike current image lies on its prior. */
const clicked = ([x, y]: Point): Point => [x + 0.1, y - 0.06];

async function onScreen(window: Window, side: "prior" | "current", point: Point): Promise<Point> {
  return onFitted(await screenBox(window, side), SHAPE, point);
}

async function pointAt(window: Window, [x, y]: Point): Promise<void> {
  await window.driver
    .actions()
    .move({ x: Math.round(x), y: Math.round(y), duration: 0 })
    .perform();
}

async function clickOn(window: Window, side: "prior" | "current", point: Point): Promise<void> {
  const at = await onScreen(window, side, point);
  await window.drag(at, at);
}

/** Waits until the middle of what `css` draws is near `expected`. */
function liesAt(window: Window, css: string, expected: Point, tolerance = 3): Promise<void> {
  return eventually(async () => {
    const box = await window.script<Box>(
      "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()",
      css,
    );
    assertNear(middleOf(box), expected, tolerance, css);
  });
}

describe("aligned films", () => {
  const session = useWindow(() =>
    Archive.withFilms(
      {
        ...FILM,
        id: "BENT",
        study: 1,
        date: "2025-01-01",
        shade: (x, y) => 0.15 + 0.7 * (tissue(...straightened(x, y)) + patch(straightened(x, y), CLEARED)),
      },
      { ...FILM, id: "BENT", study: 2, date: "2025-01-02", shade: (x, y) => tissue(x, y) + patch([x, y], NEW) },
      { ...FILM, id: "UNLIKE", study: 3, date: "2025-01-01", shade: (x, y) => 0.5 + 0.4 * Math.sin(40 * x * y) },
      { ...FILM, id: "UNLIKE", study: 4, date: "2025-01-02" },
    ),
  );

  test("the pointer on either film is shown on the same anatomy of the other, while they are linked", async () => {
    const { window } = session;
    await stateChanges(window, {});
    await window.openPatient("BENT");
    await window.find(".toolbar button", "Subtraction");
    for (const point of [
      [0.2, 0.3],
      [0.5, 0.3],
      [0.8, 0.7],
    ] satisfies Point[]) {
      await pointAt(window, await onScreen(window, "current", point));
      await liesAt(window, ".pane.prior .twin", await onScreen(window, "prior", bent(point)));
      await pointAt(window, await onScreen(window, "prior", bent(point)));
      await liesAt(window, ".pane.current .twin", await onScreen(window, "current", point));
    }
    await window.command("link");
    await window.shows(".twin", []);
    await window.command("link");
  });

  test("zoomed in, both panes have the same anatomy in their middle", async () => {
    const { window } = session;
    await clickOn(window, "current", [0.5, 0.5]);
    await window.command("zoomStep", "zoomStep", "zoomStep", "zoomStep");
    await pointAt(window, middleOf(await screenBox(window, "current")));
    await liesAt(window, ".pane.prior .twin", middleOf(await screenBox(window, "prior")));
    await window.command("reset");
  });

  test("subtraction tints what is new and what has cleared, whatever the position and exposure", async () => {
    const { window } = session;
    await window.click("Subtraction");
    await window.shows(".legend", /^Subtraction Clearer Denser/);
    await window.shows(".pane.current", /Minus the warped prior.*Subtraction/i);
    const box = await screenBox(window, "current");
    const disc = (Math.PI * (0.04 * Math.min(box.width, box.height * SHAPE)) ** 2) / SHAPE;
    await eventually(async () => {
      const screenshot = await Screenshot.of(window);
      for (const [tone, place] of [
        [isOrange, NEW],
        [isBlue, CLEARED],
      ] as const) {
        const { centre, area } = screenshot.patch(box, tone);
        assertNear(centre, onFitted(box, SHAPE, place), 4, "the tint");
        assertNear(area / disc, 1.1, 0.4, "its area");
      }
    });
    await window.holding("hideMap", () =>
      eventually(async () => assert.equal((await Screenshot.of(window)).patch(box, isColoured).area, 0)),
    );
  });

  test("blink shows the prior, warped, marked and at the same exposure, and the current image in turns", async () => {
    const { window } = session;
    await window.command("blink");
    await window.shows(".blink .tag", /^prior, warped$/i);
    const box = await screenBox(window, "current");
    for (const [onNew, onCleared] of [
      [0, 0.3],
      [0.3, 0],
    ] as const) {
      await eventually(async () => {
        const screenshot = await Screenshot.of(window);
        assertNear(screenshot.grey(onFitted(box, SHAPE, NEW)), 255 * (tissue(...NEW) + onNew), 8, "the new patch");
        assertNear(
          screenshot.grey(onFitted(box, SHAPE, CLEARED)),
          255 * (tissue(...CLEARED) + onCleared),
          8,
          "the old",
        );
      });
    }
  });

  test("nothing is measured on a warped film: a measuring tool ends the blink, and blink hides measurements", async () => {
    const { window } = session;
    await window.command("length");
    await window.shows(".blink", []);
    await window.drag(await onScreen(window, "current", [0.2, 0.2]), await onScreen(window, "current", [0.4, 0.2]));
    await window.shows(".measured", "mm");
    await window.command("blink");
    await window.find(".blink");
    await window.shows(".toolbar [aria-label=Distance][aria-pressed=false]", [""]);
    assert.deepEqual(await window.texts(".pane.current .measurements"), []);
  });

  test("choosing a map ends the blink", async () => {
    const { window } = session;
    await compareAnyway(window);
    await chooseMap(window, "Effusion");
    await window.shows(".blink", []);
  });

  test("a failed alignment says so, offers no subtraction, and blinks with the prior as it was taken", async () => {
    const { window } = session;
    await stateChanges(window, { effusion: { change: "worsened", at: NEW } });
    await window.openPatient("UNLIKE");
    await window.shows(".pane.prior header", "Not aligned");
    await window.shows(".toolbar [aria-label=Subtraction]:disabled", [""]);
    await window.command("blink");
    await window.shows(".blink .tag", /^prior, not aligned$/i);
    const at = await onScreen(window, "current", [0.2, 0.2]);
    await eventually(async () =>
      assertNear((await Screenshot.of(window)).grey(at), 255 * (0.5 + 0.4 * Math.sin(1.6)), 4, "the prior"),
    );
  });

  test("points that cannot be right are refused, and others align the films and carry the map over", async () => {
    const { window } = session;
    await compareAnyway(window);
    await window.click("Align by points", ".legend button");
    const [top, bottom]: [Point, Point] = [
      [0.3, 0.25],
      [0.7, 0.75],
    ];
    for (const [one, other] of [
      [top, bottom],
      [bottom, top],
    ] as const) {
      await clickOn(window, "current", one);
      await window.shows(".legend", "Click the same place on the prior.");
      await clickOn(window, "prior", other);
    }
    await window.click("Align", ".legend .primary");
    await window.shows(".legend .caution", "No change of position fits these points.");

    for (let left = 3; left >= 0; left--) {
      await window.click("Undo point");
      await window.shows(".landmarks circle", Array<string>(left).fill(""));
    }
    for (const point of [top, bottom]) {
      await clickOn(window, "prior", clicked(point));
      await clickOn(window, "current", point);
    }
    await window.click("Align", ".legend .primary");
    await window.shows(".pane.prior .alignment", ["Your points"]);
    await window.find(".toolbar button", "Subtraction");
    await liesAt(window, ".pane.prior .map .outline", await onScreen(window, "prior", clicked(NEW)));
  });

  test("the points are kept for that pair until they are discarded", async () => {
    const { window } = session;
    await window.openPatient("BENT");
    await window.find(".toolbar button", "Subtraction");
    await window.shows(".pane.prior .alignment", [""]);
    await window.openPatient("UNLIKE");
    await window.shows(".pane.prior .alignment", ["Your points"]);
    await window.command("landmarks");
    await window.shows(".landmarks text", ["1", "2", "1", "2"]);
    await window.click("Discard my points");
    await window.shows(".pane.prior .alignment", ["Not aligned"]);
  });
});
