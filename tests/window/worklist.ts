import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { PNG } from "pngjs";
import { Key } from "selenium-webdriver";
import { Archive, filmFolder, scratchFolder } from "./support/archive";
import { studyUid } from "./support/films";
import { Gate } from "./support/gate";
import { useWindow } from "./support/suite";

const NAMES = ".worklist li .name";

describe("the worklist and import", () => {
  const session = useWindow(() => new Archive());

  test("an empty archive offers import and the demo", async () => {
    await session.window.shows(".welcome button", ["Import files", "Import a folder", "Load the demo patients"]);
  });

  test("a dropped folder is imported, with a list of what was left out and why", async () => {
    const { window } = session;
    const folder = filmFolder(
      {
        id: "A1",
        name: "Abel^Ann",
        study: 1,
        date: "2024-03-01",
        accession: "ACC77",
        referrer: "Roe^Rae^^Dr",
        ward: "Ward 4B",
      },
      { id: "B2", name: "Bührer^Bo", study: 2, date: "2024-02-01" },
      { id: "C3", name: "Cole^Cy", study: 3, date: "2024-01-01", urgent: true },
      { id: "D4", name: "Dunn^Di", study: 4, date: "2024-04-01" },
    );
    writeFileSync(join(folder, "notes.txt"), "not an image");
    writeFileSync(join(folder, "cut.dcm"), Buffer.concat([Buffer.alloc(128), Buffer.from("DICM")]));
    await window.drop(folder);
    await window.shows("dialog", "4 images imported");
    await window.shows("dialog [aria-label=Skipped] li", /notes\.txt \S+/);
    await window.shows("dialog [aria-label=Failed] li", /cut\.dcm \S+/);
    await window.click("Done");
  });

  test("a study that comes again with another date shows the difference, which the reader can take", async () => {
    const { window, archive } = session;
    const file = join(filmFolder({ id: "D4", name: "Dunn^Di", study: 4, date: "2024-04-01" }), "0.dcm");
    await archive.run("import", file);
    writeFileSync(file, readFileSync(file, "latin1").replaceAll("20240401", "20240402"), "latin1");
    await window.drop(file);
    await window.shows("dialog li", /2024-04-01.*2024-04-02/);
    await window.click("Take the corrections");
    await window.announces("1 study was corrected");
  });

  test("urgent studies come first, then unread ones", async () => {
    const { window, archive } = session;
    await archive.run("report", "sign", studyUid(4), "--findings", "The lungs are clear.", "--acknowledge");
    await window.command("search");
    await window.shows(NAMES, ["COLE, Cy", "ABEL, Ann", "BÜHRER, Bo", "DUNN, Di"]);
    await window.openPatient("B2");
    await window.find(".worklist[hidden]");
    await window.click("Urgent", ".patient button");
    await window.command("worklist");
    await window.shows(NAMES, ["BÜHRER, Bo", "COLE, Cy", "ABEL, Ann", "DUNN, Di"]);
    await window.command(["stepInWorklist", 1]);
    await window.shows(".patient h1", ["COLE, Cy"]);
  });

  test("search finds a name, an ID or an accession number", async () => {
    const { window } = session;
    await window.command("search");
    for (const [search, name] of Object.entries({ buhr: "BÜHRER, Bo", d4: "DUNN, Di", acc77: "ABEL, Ann" })) {
      await window.fill(".search input", search);
      await window.shows(NAMES, [name]);
    }
    await window.fill(".search input", "");
  });

  test("Enter opens what a barcode names, and a name takes the chord", async () => {
    const { window } = session;
    await window.fill(".search input", `ACC77${Key.ENTER}`);
    await window.shows(".patient h1", ["ABEL, Ann"]);
    await window.shows(".patient .facts span", ["ID A1", "Ward 4B", "Referred by Dr Rae Roe", "Acc. ACC77"]);
    await window.command("search");
    await window.press("cole");
    await window.command("press");
    await window.shows(".patient h1", ["COLE, Cy"]);
    await window.command("search");
    await window.press(Key.BACK_SPACE);
  });

  test("filters narrow by status and date", async () => {
    const { window } = session;
    await window.click("Final", ".filters option");
    await window.shows(NAMES, ["DUNN, Di"]);
    await window.click("Any status", ".filters option");
    await window.click("Between", ".filters option");
    await window.fill(".filters label:first-of-type input", "2024-02-01");
    await window.fill(".filters label:last-of-type input", "2024-03-31");
    await window.shows(NAMES, ["BÜHRER, Bo", "ABEL, Ann"]);
    await window.click("Today", ".filters option");
    await window.shows(".worklist .nothing", ["No studies"]);
    await window.click("Any date", ".filters option");
  });

  test("a plain picture asks for patient and date", async () => {
    const { window, archive } = session;
    const path = join(scratchFolder(), "film.png");
    const png = new PNG({ width: 32, height: 32 });
    png.data.forEach((_, at) => (png.data[at] = at % 4 === 3 ? 255 : at >> 4));
    writeFileSync(path, PNG.sync.write(png));
    await window.drop(path);
    await window.shows("dialog h2", ["Whose picture is this?"]);
    await window.press("P5", Key.TAB, "Poe, Pat", Key.TAB, "2023-12-24");
    await window.command("sign");
    await window.shows(NAMES, "POE, Pat");
    const studies = await archive.json<{ patient_name: string; study_date: string }[]>("studies", "--patient", "P5");
    assert.deepEqual(
      studies.map((study) => [study.patient_name, study.study_date]),
      [["Poe^Pat", "2023-12-24"]],
    );
  });

  test("the same ID with another birth date is kept apart until merged, and the merge can be undone", async () => {
    const { window, archive } = session;
    await archive.import(
      { id: "T6", name: "Twin^Tam", born: "1950-01-01", study: 6, date: "2022-01-01" },
      { id: "T6", name: "Twin^Tam", born: "1950-10-01", study: 7, date: "2022-06-01" },
    );
    await window.shows(NAMES, "TWIN, Tam");
    await window.openPatient("T6");
    await window.shows(".patient .note", "born 1 Jan 1950, has the same ID");
    await window.shows(".timeline .when", ["1 Jun 2022"]);
    await window.click("Merge");
    await window.click("Merge", "dialog button");
    await window.shows(".timeline .when", ["1 Jan 2022", "1 Jun 2022"]);
    await window.shows(".pane.prior .when", "1 Jan 2022");
    await window.click("Undo the merge");
    await window.shows(".timeline .when", ["1 Jun 2022"]);
    await window.shows(".pane.prior", []);
  });

  test("an import shows its progress and can be cancelled", async () => {
    const { window, archive } = session;
    const films = [1, 2, 3, 4, 5].map((study) => ({ id: "MANY", study: 100 + study }));
    const cancellations = await Gate.forAnswers(window, "cancel_import");
    await archive.whileLocked(async () => {
      await window.drop(filmFolder(...films));
      await window.shows(".import-progress", "0 of 5 files");
      await window.click("Cancel", ".import-progress button");
      await cancellations.holds(1);
    });
    await cancellations.open();
    await window.announces("Cancelled: 1 image imported");
    assert.equal((await archive.json<unknown[]>("studies", "--patient", "MANY")).length, 1);
  });
});
