import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive } from "./support/archive";
import { studyUid } from "./support/films";
import { startOrthanc } from "./support/orthanc";
import { useWindow } from "./support/suite";

describe("PACS", () => {
  const session = useWindow(() => new Archive());

  test("a server is added and searched, a study fetched with its priors, and its report sent", async () => {
    const { window, archive } = session;
    const patient = { id: "P7", name: "Sample^Alma", born: "1950-01-01" };
    const orthanc = await startOrthanc(
      { ...patient, study: 1, date: "2024-01-01" },
      { ...patient, study: 2, date: "2024-06-01", born: "1961-02-02" },
      { ...patient, study: 3, date: "2025-01-01", accession: "ACC3" },
    );
    await window.click("Search the PACS", ".worklist button");
    await window.click("Connect a PACS");
    await window.click("Add a server");
    await window.fill("dialog [name=name]", `Ward${Key.TAB}${orthanc.address}`);
    await window.command("press");
    await window.shows("dialog .note", ["Ward answers."]);

    await window.press(Key.ESCAPE);
    for (const [typed, field] of Object.entries({ ACC3: "accession", Sample: "patient_name", P7: "patient_id" })) {
      await window.fill(".search input", typed);
      await window.click(`Search the PACS for “${typed}”`);
      await window.shows("dialog tbody", /SAMPLE, Alma.*1 Jan 2025/);
      await window.shows(`dialog [name=${field}]`, [typed]);
      await window.press(Key.ESCAPE);
    }
    await window.fill(".search input", "");
    await window.command("searchPacs");
    await window.find("dialog [name=patient_id]");
    await window.press("P7", Key.ENTER);
    await window.shows("dialog tbody", /1 Jan 2025[^]*1 Jun 2024[^]*1 Jan 2024/);
    await window.click("Fetch", "dialog tbody button");
    await window.click("Open", "dialog tbody button");

    await window.click("Fetch priors");
    await window.shows("dialog", /1 prior fetched.*1 Jun 2024.*another birth date/);
    await window.press(Key.ESCAPE);
    await window.shows(".timeline .when", ["1 Jan 2024", "1 Jan 2025"]);

    await archive.run(
      "report",
      "sign",
      studyUid(3),
      "--findings",
      "Clear.",
      "--impression",
      "Normal.",
      "--acknowledge",
    );
    await window.click("Send the report to Ward");
    await window.announces("Ward has the report.");

    orthanc.kill();
    await archive.run("report", "addendum", studyUid(3), "A nodule after all.");
    await window.click("1 report not sent");
    await window.shows("dialog tbody", /P7 Ward Waiting.*cannot be reached/);
    await window.click("Withdraw");
    await window.shows(".unsent", []);
  });

  test("a server that is asked for priors and fails is named above the study", async () => {
    const { window, archive } = session;
    const orthanc = await startOrthanc({ id: "P8", name: "Sample^Bo", study: 8, date: "2025-01-01" });
    await archive.run("pacs", "add", "Main", orthanc.address);
    await window.command("settings");
    await window.click("PACS", "dialog button");
    await window.click("Servers", "dialog nav button");
    await window.find("dialog button", "Edit Main");
    await window.click("Edit Ward");
    await (await window.find("dialog [name=fetch_priors]")).click();
    await (await window.find("dialog [name=tls]")).click();
    await window.fill("dialog [name=certificate]", "missing.pem");
    await window.command("press");
    await window.shows("dialog .note", /missing\.pem.*Name a PEM file/);
    await (await window.find("dialog [name=tls]")).click();
    await window.click("Save and test");
    await window.shows("dialog tbody", /Ward.*On arrival/);
    await window.press(Key.ESCAPE);

    await archive.run("pacs", "fetch", "Main", studyUid(8));
    orthanc.kill();
    await window.openPatient("P8");
    await window.click("Priors may be missing");
    await window.shows("dialog", /Interval keeps asking Ward.*cannot be reached/);
  });
});
