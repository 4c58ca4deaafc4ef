import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Button, Key } from "selenium-webdriver";
import { Archive } from "./support/archive";
import { studyUid, type Film } from "./support/films";
import { assertNear, middleOf, onFitted, screenBox, Screenshot } from "./support/pixels";
import { storedReport, useWindow } from "./support/suite";
import { eventually, type Point } from "./support/window";

/** A quarter of white on the image's left half, three quarters on its right. */
const halves = (x: number) => (x < 0.5 ? 0.25 : 0.75);
const FILM = {
  id: "VIEW",
  name: "Doe^Jane",
  born: "1959-03-12",
  size: [400, 500],
  shade: halves,
} satisfies Partial<Film>;
const SHAPE = 400 / 500;

const FINE_WIDTH = 2400;
/** One pixel wide, so that the preview averages them away. */
const stripes = (x: number) => (Math.floor(x * FINE_WIDTH) % 2 ? 0.25 : 0.75);

const zoom = (corner: string) => Number(/(\d+)%/.exec(corner)?.[1]);

describe("viewing and measuring", () => {
  const session = useWindow(() =>
    Archive.withFilms(
      { ...FILM, study: 1, date: "2025-03-01", spacing: [0.5, 0.5], calibrated: true },
      { ...FILM, study: 2, date: "2025-03-11", time: "05:55", view: "AP", spacing: [0.8, 0.8] },
      { ...FILM, study: 2, date: "2025-03-11", time: "05:55", view: "LL", shade: () => 0.5 },
      { ...FILM, id: "PLAIN", study: 3 },
      { id: "FINE", study: 4, size: [FINE_WIDTH, 300], shade: stripes },
    ),
  );

  /** Waits until the pane shows this grey a little left of its middle. */
  async function showsGrey(side: "prior" | "current", grey: number) {
    const at = middleOf(await screenBox(session.window, side), -30);
    await eventually(async () =>
      assertNear((await Screenshot.of(session.window)).grey(at), grey, 3, `the ${side} grey`),
    );
  }

  async function openFrontals() {
    await session.window.openPatient("VIEW");
    await session.window.command("laterals");
    await session.window.shows(".pane h2", /^prior\ncurrent$/i);
    await session.window.imagesShown();
  }

  async function draw(side: "prior" | "current", from: Point, to: Point) {
    const box = await screenBox(session.window, side);
    await session.window.drag(onFitted(box, SHAPE, from), onFitted(box, SHAPE, to));
  }

  async function readingFits(pattern: RegExp, expected: number, tolerance: number) {
    // While a line is drawn, its shorter readings pass by.
    await eventually(async () =>
      assertNear(Number(pattern.exec(await session.window.text(".measured"))?.[1]), expected, tolerance, "the reading"),
    );
  }

  test("the corners give identity, date, view, window and zoom", async () => {
    const { window } = session;
    await openFrontals();
    await window.shows(".pane.current .corner.top", ["DOE, Jane VIEW 65 y · 12 Mar 1959", "11 Mar 2025 05:55 DX AP"]);
    await window.shows(".pane.current .corner.bottom", /^W 4096 L 2048 Zoom \d+%\n400 × 500 mm at the detector$/);
    await showsGrey("current", 64);
  });

  test("keys invert, flip and choose the file's own windows, and reset", async () => {
    const { window } = session;
    await window.command("invert");
    await showsGrey("current", 191);
    await window.command("invert", ["preset", 1]);
    await window.shows(".toolbar option:checked", /dark half/i);
    await showsGrey("current", 131);
    await window.command(["preset", 0], "flip");
    await showsGrey("current", 191);
    await window.shows(".altered", ["", "Flipped"]);
    await window.command("reset");
    await showsGrey("current", 64);
  });

  test("dragging sets window and zoom, in both panes while they are linked", async () => {
    const { window } = session;
    const box = await screenBox(window, "current");
    await window.drag(middleOf(box), middleOf(box, 0, -100));
    await showsGrey("current", 128);
    await showsGrey("prior", 128);

    await window.command("reset", "link");
    await showsGrey("current", 64);
    const [prior = "", current = ""] = await window.texts(".corner.bottom.left");
    await window.command("zoom");
    await window.drag(middleOf(box), middleOf(box, 0, -139));
    await eventually(async () =>
      assertNear(zoom(await window.text(".current .corner.bottom.left")), 2 * zoom(current), 3, "zoom"),
    );
    assert.equal(await window.text(".prior .corner.bottom.left"), prior);
    await window.command("reset", "link");
  });

  test("keys zoom and pan", async () => {
    const { window } = session;
    const before = zoom(await window.text(".current .corner.bottom.left"));
    await window.command("zoomStep");
    await eventually(async () =>
      assertNear(zoom(await window.text(".current .corner.bottom.left")), 1.25 * before, 2, "zoom"),
    );
    await window.command("panStep");
    await showsGrey("current", 191);
    await window.command("reset");
  });

  test("the magnifier shows the place under the pointer three times as large", async () => {
    const { window } = session;
    const box = await screenBox(window, "current");
    const [x, y] = middleOf(box, -20);
    await window.command("magnifier");
    await window.find(".current .lens .film");
    await window.driver
      .actions()
      .move({ x: Math.round(x), y: Math.round(y) })
      .perform();
    await eventually(async () => {
      const screenshot = await Screenshot.of(window);
      assertNear([screenshot.grey([x + 52, y]), screenshot.grey([x + 68, y])], [64, 191], 4, "the edge, 60 pixels out");
    });
    await window.command("window");
  });

  test("the lateral view and the header are one step away", async () => {
    const { window } = session;
    await window.click("Lateral", ".pane button");
    await showsGrey("current", 128);
    await window.command("header");
    await window.fill("dialog input", "0018,5101");
    await window.shows("dialog td:last-child", ["LL"]);
    await window.press(Key.ESCAPE);
    await window.click("AP", ".pane button");
    await window.imagesShown();
  });

  test("lengths say where their millimetres come from", async () => {
    const { window } = session;
    await window.command("length");
    await draw("current", [0.25, 0.3], [0.75, 0.3]);
    await readingFits(/Distance ([\d.]+) mm at the detector/, 160, 2);
    await draw("prior", [0.25, 0.3], [0.75, 0.3]);
    await readingFits(/prior Distance ([\d.]+) mm(?! at)/i, 100, 1.5);
    await window.openPatient("PLAIN");
    await draw("current", [0.25, 0.3], [0.75, 0.3]);
    await readingFits(/Distance (\d+) px/, 200, 2);
  });

  test("a handle can be moved, and a measurement deleted", async () => {
    const { window } = session;
    await draw("current", [0.75, 0.3], [0.5, 0.3]);
    await readingFits(/Distance (9\d|10\d) px/, 100, 2);
    await window.click("Delete the measurement");
    await window.shows(".measurements g", []);
  });

  test("angle, ellipse and arrow", async () => {
    const { window } = session;
    await window.command("angle");
    await draw("current", [0.2, 0.2], [0.2, 0.4]);
    await draw("current", [0.45, 0.2], [0.45, 0.2]);
    await readingFits(/(\d+)°/, 45, 1);
    await window.command("ellipse");
    await draw("current", [0.5, 0.5], [0.9, 0.6]);
    await readingFits(/(\d+) × \d+ px/, 160, 2);
    await window.command("arrow");
    await draw("current", [0.2, 0.7], [0.3, 0.8]);
    await window.fill(".measured input", `Nodule${Key.ENTER}`);
    await window.shows(".measurements text", "Nodule");
  });

  test("the cardiothoracic ratio stands beside the prior's, warns on AP, and goes into the report", async () => {
    const { window, archive } = session;
    await openFrontals();
    await window.shows(".measured", "mm at the detector");
    await window.command("cardiothoracic_ratio");
    await draw("prior", [0.4, 0.55], [0.72, 0.62]);
    await draw("prior", [0.1, 0.7], [0.9, 0.7]);
    await draw("current", [0.3, 0.55], [0.78, 0.62]);
    await draw("current", [0.1, 0.7], [0.9, 0.7]);
    await window.shows(".measured li", /ratio 0\.60 prior 0\.40 .*AP view/);
    await window.click("Put into the report", ".measured li:has(.before) button");
    await eventually(async () =>
      assert.match((await storedReport(archive, studyUid(2))).findings, /ratio is 0\.60 on this AP view/),
    );
  });

  test("the filter steepens an edge, leaves flat parts alone, and is marked while it is on", async () => {
    const { window } = session;
    await window.openPatient("PLAIN");
    await window.command("reset", "window");
    const box = await screenBox(window, "current");
    const greysAtTheEdge = async () => {
      const screenshot = await Screenshot.of(window);
      const greys = Array.from({ length: 20 }, (_, step) => screenshot.grey(middleOf(box, step - 10, 20)));
      return [Math.min(...greys), Math.max(...greys)] satisfies Point;
    };
    assertNear(await greysAtTheEdge(), [64, 191], 4, "the plain edge");
    await window.command("sharpen");
    await window.shows(".altered strong", ["Sharpened"]);
    await eventually(async () => {
      const [dark, bright] = await greysAtTheEdge();
      assert.ok(dark < 40 && bright > 215, `the edge runs from ${dark} to ${bright}`);
    });
    await showsGrey("current", 64);
    await window.command("reset");
    await window.shows(".altered strong", []);
    await eventually(async () => assertNear(await greysAtTheEdge(), [64, 191], 4, "the plain edge"));
  });

  test("a fitted image averages what the pane cannot show, and zooming in shows every stored pixel", async () => {
    const { window } = session;
    await window.openPatient("FINE");
    // That leaves the pane fewer pixels than the preview has.
    await window.command("worklist");
    await showsGrey("current", 128);
    await window.command("window", ["preset", 1], ...Array<"zoomStep">(14).fill("zoomStep"));
    const box = await screenBox(window, "current");
    await eventually(async () => {
      const screenshot = await Screenshot.of(window);
      const greys = Array.from({ length: 100 }, (_, right) => screenshot.grey(middleOf(box, right)));
      assertNear([Math.min(...greys), Math.max(...greys)], [131, 255], 8, "the stripes");
    });
    await window.command("reset");
    await showsGrey("current", 128);
    await window.openPatient("VIEW");
  });

  test("the right button zooms, whatever the tool", async () => {
    const { window } = session;
    const box = await screenBox(window, "current");
    const shownZoom = async () => zoom(await window.text(".current .corner.bottom.left"));
    const before = await shownZoom();
    await window.drag(middleOf(box), middleOf(box, 0, 139), Button.RIGHT);
    await eventually(async () => assertNear(await shownZoom(), before / 2, 2, "zoom"));
  });
});
