import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive } from "./support/archive";
import { Gate } from "./support/gate";
import type { Box } from "./support/pixels";
import { draftSentences, useWindow } from "./support/suite";
import { eventually } from "./support/window";

describe("the reading room", () => {
  const session = useWindow(async () => {
    const archive = await Archive.withDemo();
    const views = (study: number) =>
      ["PA", "LL"].map((view) => ({ id: "VIEWS", study, date: `2020-01-0${study}`, view }));
    await archive.import(...views(1), ...views(2));
    return archive;
  });

  function boxes(css: string): Promise<Box[]> {
    const body =
      "return [...document.querySelectorAll(arguments[0])].map((each) => each.getBoundingClientRect().toJSON())";
    return session.window.script(body, css);
  }

  async function chooseModelOutput(choice: string) {
    const { window } = session;
    await window.command("settings");
    await window.click(choice, "option");
    await window.click("Save");
    await window.shows("dialog footer", "Saved");
    await window.press(Key.ESCAPE);
  }

  test("frontal hangs beside lateral, over the prior's, and one key changes the layout", async () => {
    const { window } = session;
    await window.openPatient("VIEWS");
    await window.shows(".pane .when", ["2 Jan 2020, PA", "2 Jan 2020, LL", "1 Jan 2020, PA", "1 Jan 2020, LL"]);
    const [frontal, lateral, priorFrontal] = await boxes(".pane");
    assert.deepEqual([lateral?.y, priorFrontal?.x], [frontal?.y, frontal?.x]);
    await window.shows("[name=technique]", ["PA and lateral views."]);
    await window.command("laterals");
    await window.shows(".pane .when", ["1 Jan 2020, PA", "2 Jan 2020, PA"]);
  });

  test("nothing moves when the draft and the verdicts arrive", async () => {
    const { window } = session;
    const gates = [await Gate.forAnswers(window, "draft"), await Gate.forAnswers(window, "compare")];
    await window.openPatient("SYN-DEMO-5");
    await window.find("[name=findings]");
    const steady =
      ".screen, .tile, .evidence, .report, .report :is(textarea, header button, footer button), .toolbar button";
    const before = await boxes(steady);
    for (const gate of gates) await gate.open();
    await draftSentences(window);
    for (const css of [".verdict", ".below > *", ".proposed"]) await window.find(css);
    assert.deepEqual(await boxes(steady), before);
  });

  test("the films go to a window of their own, which follows the study and passes on keys and text", async () => {
    const { window } = session;
    await window.script("const open = window.open; window.open = (url) => (window.films = open(url))");
    const inFilms = (css: string, expected: RegExp) =>
      eventually(async () =>
        assert.match(
          await window.script("return films.document.querySelector(arguments[0]).textContent", css),
          expected,
        ),
      );
    await window.command("filmsWindow");
    await inFilms(".pane.current .corner.top", /SYN-DEMO-5/);
    await window.shows(".pane, .worklist[hidden]", []);
    // As on Windows, where no file reaches that window.
    await window.script(`films.document.querySelectorAll("link").forEach((link) => link.remove())`);
    assert.equal(await window.script("return films.getComputedStyle(films.document.body).display"), "grid");
    await window.openPatient("SYN-DEMO-2", { filmsApart: true });
    await inFilms(".pane.current .corner.top", /SYN-DEMO-2/);
    await eventually(async () =>
      assert.ok(await window.script("return films.document.querySelector('.film canvas').clientWidth > 100")),
    );

    await window.find("[name=findings]");
    await window.script(`for (const keys of [{ key: "i", altKey: true }, { key: "O" }, { key: "K" }])
      films.dispatchEvent(new films.KeyboardEvent("keydown", keys))`);
    await inFilms(".pane.current .altered", /Inverted/);
    await window.shows("[name=findings]", /\nOK$/);
    await window.command("filmsWindow");
    await window.imagesShown();
    await window.shows(".pane.current .altered", "Inverted");
    await eventually(async () => assert.ok(await window.script("return films.closed")));
  });

  test("the models' output can wait until it is asked for", async () => {
    const { window } = session;
    await chooseModelOutput("Shown when I ask");
    await window.openPatient("SYN-DEMO-3");
    await window.shows(".side .note", ["Show what the models say F2", "Show what the models say F2"]);
    assert.deepEqual(await window.texts(".words, .finding, .map, .proposed"), []);
    await window.command("showModels");
    await draftSentences(window);
    await window.find(".finding");
  });

  test("with the models off none runs, and the films are still aligned", async () => {
    const { window, archive } = session;
    await chooseModelOutput("the models are off");
    await archive.import({ id: "OFF", study: 11, date: "2020-01-01" }, { id: "OFF", study: 12, date: "2020-01-02" });
    const drafts = await Gate.forCalls(window, "draft");
    await window.openPatient("OFF");
    await window.command("showModels");
    await window.click("Subtraction");
    await window.find(".subtraction canvas");
    await drafts.holds(0);
    assert.deepEqual(await window.texts(".draft-bar, .change, .proposed"), []);
  });
});
