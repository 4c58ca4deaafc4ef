import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive } from "./support/archive";
import { studyUid } from "./support/films";
import { send } from "./support/ris";
import { useWindow } from "./support/suite";
import { freePort } from "./support/window";

describe("HL7", () => {
  const alma = { id: "P7", name: "Sample^Alma", born: "1950-01-01", date: "2025-01-01" };
  const session = useWindow(() =>
    Archive.withFilms({ ...alma, study: 1, accession: "A1", ward: "ER" }, { ...alma, id: "P8", study: 2 }),
  );

  test("a mismatched order and a doubtful update are settled, and a result waits in the outbox", async () => {
    const { window, archive } = session;
    const [port, closed] = [await freePort(), await freePort()];
    await window.openPatient("P7");
    await window.command("settings");
    await window.click("HL7");
    await window.click("Accept orders and patient updates", "dialog label");
    await window.fill("dialog [name=senders]", "RIS");
    await window.fill("dialog [name=address]", `127.0.0.1:${port}`);
    await window.click("Save", "dialog footer button");
    await window.shows("dialog footer", /Listening on/);
    await window.click("Destinations");
    await window.click("Add a destination");
    await window.fill("dialog [name=name]", `Ward${Key.TAB}127.0.0.1:${closed}`);
    await window.click("Save and test");
    await window.shows("dialog .note", /cannot be reached/);
    await window.press(Key.ESCAPE);

    const order = (accession: string) => [`ORC|NW||${accession}||||^^^^^S|||||^Doe^Jo`, "OBR|1|||^Chest|||||||||Cough"];
    await send(port, "ORM^O01", "PID|||P7||Sample^Alma||19500102", "PV1||I|4B", ...order("A1"), ...order("A2"));
    await window.shows(".patient .note", /differs from the images in the patient’s date of birth/);
    await window.click("1 RIS message to settle");
    await window.shows(".orders > li", /2 Jan 1950.*Mismatched[^]*1 Jan 1950[^]*Waiting/);
    await window.click("Match", ".orders button");
    await window.click("They are one person");
    await window.shows(".orders strong", ["Waiting"]);
    await window.press(Key.ESCAPE);
    await window.shows(".patient .facts", /4B.*Referred by Jo Doe/);
    await window.shows(".patient .note", []);

    await send(port, "ADT^A08", "PID|||P8||Specimen^Berta||19500101");
    await window.click("1 RIS message to settle");
    await window.shows(".orders > li", /has SAMPLE, Alma[^]*says SPECIMEN, Berta/);
    await window.click("Apply");
    await window.shows(".orders-waiting", []);
    assert.match(await archive.run("studies"), /P8 +Specimen\^Berta/);
    await window.press(Key.ESCAPE);

    await archive.run(
      "report",
      "sign",
      studyUid(1),
      "--findings",
      "Clear.",
      "--impression",
      "Normal.",
      "--acknowledge",
    );
    await window.click("1 report not sent");
    await window.shows("dialog tbody", /P7 Ward Final result waiting.*cannot be reached/);
    await window.click("Withdraw");
    await window.shows(".unsent", []);
  });
});
