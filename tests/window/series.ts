import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import type { FilmMeasures } from "../../ui/src/api/types";
import { Archive, scratchFolder } from "./support/archive";
import { clouds, writeFilm, type Shade } from "./support/films";
import { assertNear, isWhite, onFitted, Screenshot, type Box } from "./support/pixels";
import { useWindow } from "./support/suite";
import { eventually, type Point, type Window } from "./support/window";

const MARK: Point = [0.6, 0.4];
const marked: Shade = (x, y) => (Math.hypot(x - MARK[0], y - MARK[1]) < 0.025 ? 1 : 0.8 * clouds(x, y));

/** Days 0, 1, 4 and 10. The second film is like no other. */
const FILMS: { date: string; view: string; shade: Shade }[] = [
  { date: "2025-03-01", view: "PA", shade: (x, y) => marked(x + 0.06, y - 0.04) },
  { date: "2025-03-02", view: "AP", shade: (x, y) => 0.5 + 0.3 * Math.sin(40 * x * y) },
  { date: "2025-03-05", view: "AP", shade: (x, y) => marked(x - 0.05, y + 0.05) },
  { date: "2025-03-11", view: "PA", shade: marked },
];

/** A data set whose studies have an order and no dates. */
function undatedSet(): string {
  const folder = join(scratchFolder(), "set");
  mkdirSync(folder);
  writeFilm(join(folder, "film.dcm"), { id: "ORDERED", study: 9 });
  const rows = [1, 2, 30].map((order) => `ORDERED,ordered-${order},film.dcm,${order}\n`);
  writeFileSync(join(folder, "studies.csv"), `patient_id,study_id,image,order\n${rows.join("")}`);
  return folder;
}

/** Gives the films these measures, in the order in which they are asked for: from the open study outwards. */
function measureAs(window: Window, measures: FilmMeasures[]): Promise<void> {
  const handler = `((measures) => async (send) =>
    new Response(JSON.stringify(measures.shift() ?? null), { headers: (await send()).headers }))(${JSON.stringify(measures)})`;
  return window.intercept("film_measures", handler);
}

/** The dots of a chart, in per cent of it from the left and from the top. */
function dots(window: Window, css: string): Promise<Point[]> {
  return window.script(
    `return [...document.querySelectorAll(arguments[0] + " circle")].map((dot) =>
      ["cx", "cy"].map((name) => Math.round(parseFloat(dot.getAttribute(name)))))`,
    css,
  );
}

async function openCourse(window: Window, patient: string): Promise<void> {
  await window.openPatient(patient);
  await window.command("series");
  await window.find(".series img");
  await window.shows(".series .state:not([data-state])", []);
}

describe("the course of a series", () => {
  const session = useWindow(async () => {
    const archive = await Archive.withDemo();
    await archive.import(
      ...FILMS.map((film, study) => ({ ...film, id: "COURSE", study, size: [300, 300] satisfies Point })),
    );
    await archive.run("import", undatedSet());
    return archive;
  });

  test("each zone's chart has sight's opacity of that zone", async () => {
    const { window, archive } = session;
    await openCourse(window, "SYN-DEMO-5");
    const { opacity } = await archive.json<{ opacity: Record<string, number[]> }>("observe", "SYN-DEMO-5-5");
    for (const [side, zones] of Object.entries(opacity)) {
      for (const [index, zone] of ["upper", "middle", "lower"].entries()) {
        const charted = await dots(window, `[aria-label="Opacity of the ${side} ${zone} zone"]`);
        assert.equal(charted.length, 5);
        assertNear(charted.at(-1) ?? NaN, [100, 100 * (1 - (zones[index] ?? NaN))], 1, `${side} ${zone}`);
      }
    }
    await window.shows(".series .model", ["Built-in findings model"]);
  });

  test("the charts run over real time, and the ratios of AP and PA films are not joined", async () => {
    const { window } = session;
    const film = (projection: "PA" | "AP", ratio: number): FilmMeasures => ({
      right: [0, 0, 0],
      left: [0, 0, 0],
      ratio,
      ratio_is_readers: false,
      projection,
    });
    await measureAs(window, [film("PA", 0.5), film("AP", 0.62), film("AP", 0.58), film("PA", 0.44)]);
    await openCourse(window, "COURSE");
    const [upright, portable] = [
      await dots(window, ".ratio [data-view=PA]"),
      await dots(window, ".ratio [data-view=AP]"),
    ];
    assert.deepEqual(
      [upright, portable].map((line) => line.map(([x]) => x)),
      [
        [0, 100],
        [10, 40],
      ],
    );
    const heights = [...upright, ...portable].map(([, y]) => y);
    assert.deepEqual(
      heights,
      heights.toSorted((a, b) => b - a),
      "a greater ratio lies higher",
    );
    await window.shows(".axis span", ["1 Mar 2025", "10 d, to scale", "11 Mar 2025"]);
    await window.shows(".views span", ["PA", "AP, reads high"]);
    await window.click("5 Mar 2025", ".series .frame");
    await window.shows(".ratio strong", ["0.62 AP"]);
  });

  test("the grid shows the same anatomy at the same place of each film, and says which are warped", async () => {
    const { window } = session;
    await window.command("series");
    await window.shows(".series .state", ["Warped", "Not aligned", "Warped", "As taken"]);
    const boxes = await window.script<Box[]>(
      `return [...document.querySelectorAll(".series img")].map((each) => each.getBoundingClientRect().toJSON())`,
    );
    await eventually(async () => {
      const screenshot = await Screenshot.of(window);
      for (const box of boxes.toSpliced(1, 1))
        assertNear(screenshot.patch(box, isWhite).centre, onFitted(box, 1, MARK), 3, "the mark");
    });
  });

  test("the loop plays the films in order, stops when one is chosen, and hangs that one as the prior", async () => {
    const { window } = session;
    await window.command("series");
    await window.shows(".series .state:not([data-state])", []);
    await window.script(`window.played = [];
      new MutationObserver(() => {
        const shown = document.querySelector(".loop [aria-current=true] .when")?.textContent;
        if (shown && shown !== played.at(-1)) played.push(shown);
      }).observe(document.body, { subtree: true, attributes: true });`);
    await window.click("Loop");
    await eventually(async () =>
      assert.match(
        (await window.script<string[]>("return played")).join(),
        /(^|,)1 Mar.*?PA,2 Mar 2025, AP,5 Mar 2025, AP,11 Mar 2025, PA,1 Mar/,
      ),
    );
    await (await window.find(".loop input")).sendKeys(Key.END, Key.HOME);
    await window.find(".loop button", "Play");
    await window.click("Compare with 1 Mar 2025");
    await window.shows(".pane.prior .when", ["1 Mar 2025, PA"]);
  });

  test("a series without dates is charted in its order, and says so", async () => {
    const { window } = session;
    await measureAs(
      window,
      Array<FilmMeasures>(3).fill({
        right: [0, 0, 0],
        left: [0, 0, 0],
        ratio: 0.5,
        ratio_is_readers: false,
        projection: null,
      }),
    );
    await openCourse(window, "ORDERED");
    await window.shows(".axis", "Dates are missing: in order, evenly spaced");
    assert.deepEqual(
      (await dots(window, ".ratio")).map(([x]) => x),
      [0, 50, 100],
    );
    await window.shows(".views span", ["View unknown"]);
  });
});
