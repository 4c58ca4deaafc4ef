import assert from "node:assert/strict";
import { describe, test, type TestContext } from "node:test";
import type { CommandName } from "../../ui/src/api/commands";
import type { Draft } from "../../ui/src/api/types";
import { Archive } from "./support/archive";
import { studyUid, type Film } from "./support/films";
import { Gate } from "./support/gate";
import { draftSentences, storedReport } from "./support/suite";
import { eventually, Window } from "./support/window";

/** Records a command's answers. The function that it returns waits until there are this many, and gives the last. */
async function record<T>(window: Window, command: CommandName) {
  await window.script(`window.${command} = []`);
  await window.alterAnswers(command, `(answer) => window.${command}.push(answer)`);
  return (count: number) =>
    eventually(async () => {
      const answer = (await window.script<T[]>(`return window.${command}`))[count - 1];
      assert.ok(answer, `${command} has answered fewer than ${count} times`);
      return answer;
    });
}

/** The first demo patient is open, and the second's draft has been fetched. */
async function withNextFetched(context: TestContext) {
  const archive = await Archive.withDemo();
  const report = ["--findings", "Clear lungs.", "--impression", "Normal.", "--acknowledge"];
  for (const study of ["3-4", "4-3", "5-5", "6-3"]) await archive.run("report", "sign", `SYN-DEMO-${study}`, ...report);
  const window = await Window.open(archive);
  context.after(() => window.close());
  const drafts = await record<Draft>(window, "draft");
  await window.openPatient("SYN-DEMO-1");
  return { archive, window, drafts, fetched: await drafts(2) };
}

describe("the next study", () => {
  test("of another patient has its draft before it opens", async (context) => {
    const { window, fetched } = await withNextFetched(context);
    await Gate.forCalls(window, "draft");
    await window.command("nextUnread");
    await window.shows(".patient header", "SYN-DEMO-2");
    assert.deepEqual(
      await draftSentences(window),
      fetched.sentences.map(({ text }) => text),
    );
  });

  test("is drafted again when its prior's report changes before it opens", async (context) => {
    const { archive, window, drafts, fetched } = await withNextFetched(context);
    await archive.run("report", "addendum", "SYN-DEMO-2-3", "There is a left effusion.", "--acknowledge");
    const again = await drafts(3);
    assert.deepEqual([again.study, again.stale], [fetched.study, false]);
    assert.notEqual(again.id, fetched.id);
    await window.command("nextUnread");
    await window.shows(".patient header", "SYN-DEMO-2");
    await draftSentences(window);
    assert.equal((await storedReport(archive, "SYN-DEMO-2-4")).draft?.id, again.id);
  });

  test("of the same patient waits for the signature, which typing meanwhile takes back for good", async (context) => {
    const archive = await Archive.withFilms(...[1, 2].map((day) => ({ id: "A", study: day, date: `2020-01-0${day}` })));
    let window = await Window.open(archive);
    context.after(() => window.close());
    const hangings = await record(window, "hanging");
    await window.command("nextUnread");
    await hangings(2);
    const holding = await Gate.forAnswers(window, "hold_signature");
    await window.command("normal", "sign");
    await holding.holds(1);
    await window.press(" And more.");
    await holding.open();
    await window.announces("nothing was signed");
    await window.shows(".pane.current .when", "1 Jan 2020");
    await window.close();
    window = await Window.open(archive);
    assert.equal((await storedReport(archive, studyUid(1))).status, "draft");
  });

  test("makes room by dropping the oldest pictures, and keeps the last", async (context) => {
    const patients = ["ID-A", "ID-B", "ID-C", "ID-D", "ID-E"];
    const archive = await Archive.withFilms(...patients.map((id, study): Film => ({ id, study, size: [2500, 3000] })));
    const window = await Window.open(archive);
    context.after(() => window.close());
    // Long timers never fire, so no picture goes merely because time passes.
    await window.script(`const start = setTimeout;
      window.setTimeout = (run, ms) => start(run, ms >= 10000 ? 1e9 : ms);`);
    await window.intercept(
      "pixels",
      `async (send) => {
        const response = await send();
        if ((await response.clone().blob()).size > 2 * 2500 * 3000) window.details = (window.details ?? 0) + 1;
        return response;
      }`,
    );
    const detailsLoaded = [];
    for (const patient of [...patients, "ID-D", "ID-B"]) {
      await window.openPatient(patient);
      await window.command(...Array<"zoomStep">(6).fill("zoomStep"));
      await window.find(".current canvas[data-step='1']");
      detailsLoaded.push(await window.script("return window.details"));
    }
    assert.deepEqual(detailsLoaded, [1, 2, 3, 4, 5, 5, 6]);
  });
});
