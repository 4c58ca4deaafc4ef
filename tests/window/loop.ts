import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Archive, READER } from "./support/archive";
import { Gate } from "./support/gate";
import { draftSentences, layEffusionMap, sign, storedReport, useWindow } from "./support/suite";
import { Window } from "./support/window";

describe("the reading loop", () => {
  const session = useWindow(() => Archive.withDemo());

  test("a drafted study is accepted and signed, with one key for each sentence that reassures", async () => {
    const { window, archive } = session;
    await window.find("button", "Start reading");
    await window.command("nextUnread");
    await window.shows(".patient .facts", "SYN-DEMO-4");
    const sentences = await draftSentences(window);
    const singly = await window.texts(".draft [data-singly=true]");

    await window.command("acceptAll");
    await window.shows(".draft .words", singly);
    await window.command(...singly.map(() => "accept" as const), "none");
    await sign(window);
    await window.shows(".patient .facts", /SYN-DEMO-[^4]/);

    const { status, findings, impression, signed } = await storedReport(archive, "SYN-DEMO-4-3");
    assert.equal(status, "final");
    assert.equal(`${findings} ${impression}`, `Tubes and lines: None.\n${sentences.join(" ")}`);
    const outcomes = signed[0]?.content.reviews.map(({ outcome }) => outcome) ?? [];
    assert.equal(outcomes.filter((outcome) => outcome === "accepted").length, singly.length);
    assert.equal(
      outcomes.filter((outcome) => outcome === "accepted_with_all").length,
      sentences.length - singly.length,
    );
  });

  test("a draft that arrives after the reader has changed patient never appears beside the other", async (context) => {
    const archive = await Archive.withDemo();
    const window = await Window.open(archive);
    context.after(() => window.close());
    // Two patients' drafts can be alike, so each is stamped with its study.
    await window.alterAnswers("draft", "({ study, sentences }) => { sentences[0].text += ` [${study}]` }");
    const drafts = await Gate.forAnswers(window, "draft");
    await window.openPatient("SYN-DEMO-2");
    await drafts.holds(1);
    await window.shows(".draft-bar", "Drafting");
    await window.openPatient("SYN-DEMO-6");
    await drafts.holds(2);

    await window.script(`window.seen = new Set();
      new MutationObserver(() => {
        const words = [...document.querySelectorAll(".draft .words")].map((each) => each.textContent);
        if (words.length > 0) seen.add(words.join(" "));
      }).observe(document.body, { childList: true, subtree: true, characterData: true });`);
    await drafts.passOne();
    assert.deepEqual(await window.texts(".draft .words, .timeline .used"), []);
    await drafts.open();
    await draftSentences(window);

    const { draft } = await storedReport(archive, "SYN-DEMO-6-3");
    assert.ok(draft);
    const [first, ...rest] = draft.sentences.map(({ text }) => text);
    assert.deepEqual(await window.script("return [...seen]"), [[first, `[${draft.study}]`, ...rest].join(" ")]);
    assert.equal((await window.texts(".timeline .used")).length, draft.history.length);
  });

  test("a demo patient is drafted, mapped, edited and signed, and the report is there after a restart", async () => {
    let { window } = session;
    await window.openPatient("SYN-DEMO-1");
    const [first = ""] = await draftSentences(window);
    await layEffusionMap(window);

    await window.click("Accept the sentence");
    await window.fill("[name=impression]", "Drained, with little left.");
    await sign(window);

    await window.close();
    window = session.window = await Window.open(session.archive);
    await window.openPatient("SYN-DEMO-1");
    await window.shows(".report .impression p", ["Drained, with little left."]);
    await window.shows(".report .findings p", first);
    await window.shows(".report .signature", `Final report signed by ${READER}`);
  });
});
