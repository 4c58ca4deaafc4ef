import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive } from "./support/archive";
import { studyUid } from "./support/films";
import { useWindow } from "./support/suite";

describe("searching the reports", () => {
  const session = useWindow(async () => {
    const films = [
      { id: "A1", name: "Abel^Ann", study: 1, date: "2024-01-01", findings: "A chest drain <b>ends</b> at the apex." },
      { id: "B2", name: "Bührer^Bo", study: 2, date: "2024-02-01", findings: "Two chest drains are in place." },
      { id: "C3", name: "Cole^Cy", study: 3, date: "2024-03-01", findings: "The drain has left the chest." },
    ];
    const archive = await Archive.withFilms(...films);
    for (const { study, findings } of films) {
      await archive.run("report", "sign", studyUid(study), "--findings", findings, "--acknowledge");
    }
    return archive;
  });

  test("lists the matches newest first, opens one, and is there again with the worklist folded", async () => {
    const { window } = session;
    await window.shows(".worklist li .name", "COLE, Cy");
    await window.command("searchReports");
    await window.fill("dialog input", '"chest drain"');
    await window.press(Key.ENTER);
    await window.shows(".report-search .name", ["BÜHRER, Bo", "ABEL, Ann"]);
    await window.shows(".report-search mark", ["chest drains", "chest drain"]);
    await window.shows(".report-search .snippet", "<b>ends</b>");
    await window.click("ABEL, Ann", ".report-search .name");
    await window.shows(".patient h1", ["ABEL, Ann"]);

    await window.command("searchReports");
    await window.shows(".report-search .name", ["BÜHRER, Bo", "ABEL, Ann"]);
    await window.fill("dialog input", "pneumothorax (");
    await window.press(Key.ENTER);
    await window.shows("dialog", "No signed report has these words.");
  });
});
