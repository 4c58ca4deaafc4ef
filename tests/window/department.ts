import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import type { Loop } from "../../ui/src/api/types";
import { Archive } from "./support/archive";
import { studyUid } from "./support/films";
import { startOrthanc } from "./support/orthanc";
import { storedReport, useWindow } from "./support/suite";

const FILMS = [
  { id: "NIGHT", study: 1, date: "2025-01-01" },
  { id: "BACK", study: 2, date: "2024-01-01" },
  { id: "BACK", study: 3, date: "2024-06-01" },
  { id: "DOWN", study: 4, date: "2025-01-01" },
];

describe("a department", () => {
  let pacs: Awaited<ReturnType<typeof startOrthanc>>;
  const session = useWindow(async () => {
    pacs = await startOrthanc(...FILMS);
    const [trainee, attending] = [await Archive.withFilms(...FILMS), await Archive.withFilms(...FILMS)];
    for (const archive of [trainee, attending])
      await archive.run("pacs", "add", "Ward", pacs.address, "--send-reports");
    await trainee.run("readers", "--name", "First Reader", "--role", "trainee");
    const text = ["--findings", "No pleural effusion.", "--impression", "Normal chest."];
    await trainee.run("report", "sign", studyUid(1), ...text, "--preliminary");
    await trainee.run("pacs", "outbox", "--send");
    await attending.run("follow-ups", "on");
    await attending.run("report", "sign", studyUid(2), "--findings", "Repeat in six weeks.", "--acknowledge");
    return attending;
  });

  test("a trainee's report opens with its author, and its reversal stays listed until it is told", async () => {
    const { window, archive } = session;
    await window.openPatient("NIGHT");
    await window.shows(".report .pinned", "Preliminary report signed by First Reader");
    await window.fill("[name=findings]", "Large left pleural effusion.");
    await window.fill("[name=impression]", "Left effusion. CT within 2 weeks.");
    await window.command("sign");
    await window.shows(".checks", /preliminary report said "No pleural effusion"[^]*due on 15 Jan 2025/);
    await window.shows("dialog .impression del", "Normal chest");
    await window.fill(".follow-up-choice input", "2025-01-10");
    await window.shows(".checks", "due on 10 Jan 2025");
    await window.click("Sign anyway");
    await window.outwaitSignatures();

    await window.click("1 call to make");
    await window.click("NIGHT", "dialog button");
    await window.shows(".patient", "Signed with no record of a call");
    await window.click("Show the changes");
    await window.shows("dialog h3", /Final report signed by Test Reader[^]*Preliminary report signed by First Reader/);
    await window.press(Key.ESCAPE);
    await window.click("Record the call");
    await window.fill("dialog input", "Ward 4");
    await window.click("By telephone", "option");
    await window.click("They read the result back", "label");
    await window.click("Record and sign");
    await window.shows(".addendum", "told to Ward 4 (by telephone, read back)");
    await window.shows(".calls-waiting", []);
    const open = await archive.json<Loop[]>("follow-ups");
    assert.deepEqual(
      open.map(({ due }) => due),
      ["2024-02-12", "2025-01-10"],
    );
  });

  test("a later study offers to close a follow-up, and another is closed from the list", async () => {
    const { window } = session;
    await window.openPatient("BACK");
    await window.click("This study answers it");
    await window.click("1 follow-up overdue");
    await window.click("Close", "dialog td button");
    await window.fill("dialog dialog input", `The CT is done.${Key.ENTER}`);
    await window.shows("dialog .dialog-body", "No follow-up is open.");
  });

  test("a trainee's signature is preliminary, and a PACS that is down does not stop it", async () => {
    const { window, archive } = session;
    pacs.kill();
    await window.command("settings");
    await window.click("Readers", ".dialog-bar button");
    await window.click("Trainee", "option");
    await window.click("Save");
    await window.shows("dialog tbody", "Trainee");
    await window.press(Key.ESCAPE);
    await window.openPatient("DOWN");
    await window.find(".report button", "Sign as preliminary");
    await window.command("normal", "sign");
    await window.announces("Ward could not be asked");
    await window.outwaitSignatures();
    assert.equal((await storedReport(archive, studyUid(4))).status, "preliminary");
  });
});
