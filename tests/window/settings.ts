import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive } from "./support/archive";
import { useWindow } from "./support/suite";
import { eventually, Window } from "./support/window";

describe("settings", () => {
  const session = useWindow(() => Archive.withFilms({ id: "GONE", name: "Gone^Gil", study: 1, date: "2025-01-01" }));

  async function openSettings(tab: string) {
    await session.window.click("Settings");
    await session.window.click(tab, ".dialog-bar button");
  }

  test("the reader's name, the text size and the device are kept, and the data folder is shown", async () => {
    const { window, archive } = session;
    const textSize = () => window.script<number>("return parseFloat(getComputedStyle(document.body).fontSize)");
    const before = await textSize();
    await openSettings("General");
    await window.shows("dialog .path", [archive.folder]);
    await window.click("125%", "option");
    await window.click("Processor", "option");
    await window.click("Save");
    await window.shows("dialog footer", "Saved");
    await window.click("Readers", ".dialog-bar button");
    await window.fill("dialog [name=reader]", "Second Reader");
    await window.click("Save");
    await window.shows(".status-bar .reader", ["Second Reader"]);
    await eventually(async () => assert.ok(Math.abs((await textSize()) - 1.25 * before) < 0.1));
    await window.press(Key.ESCAPE);
    await openSettings("General");
    await window.shows("dialog option:checked", ["125%", "Shown when a study opens", "Processor"]);
  });

  test("another model can be chosen, and its card read", async () => {
    const { window, archive } = session;
    await archive.addModel("hergen-starter", "house-style", []);
    await openSettings("Models");
    await window.click("Use house-style");
    await window.shows("dialog tbody tr", /house-style .* In use/);
    await window.click("house-style", "dialog .model");
    await window.find("dialog .card table");
  });

  test("a new default template starts new reports", async () => {
    const { window } = session;
    await openSettings("Templates");
    await window.click("New", "dialog button");
    await window.fill("dialog input", `Ward${Key.TAB}Portable film.`);
    await window.click("New reports start", "label");
    await window.click("Save");
    await window.shows("dialog footer", "Saved");
    await window.press(Key.ESCAPE);
    await window.openPatient("GONE");
    await window.shows("[name=findings]", ["Portable film."]);
  });

  test("deleting a patient asks first, removes the images, and stands in the audit log", async () => {
    const { window, archive } = session;
    const files = () =>
      readdirSync(archive.folder, { recursive: true, withFileTypes: true }).filter(
        (entry) => entry.isFile() && /^[0-9a-f]{32}/.test(entry.name),
      );
    assert.notDeepEqual(files(), []);
    assert.deepEqual(await window.texts(".patient [aria-label^=Delete]"), []);
    await openSettings("Patients");
    await window.click("Delete GONE, Gil");
    await window.shows(
      "dialog dialog",
      "GONE, Gil, birth date unknown will be removed from this archive, with 1 study",
    );
    await window.command("sign", "press");
    await window.shows("dialog h2", ["Settings"]);
    assert.equal((await archive.json<unknown[]>("studies")).length, 1);

    await window.click("Delete GONE, Gil");
    await window.click("Delete", "dialog .danger");
    await window.shows("dialog h2", ["Settings"]);
    await window.shows(".welcome h1", "first chest X-rays");
    assert.deepEqual(files(), []);
    await window.click("Audit log", ".dialog-bar button");
    await window.shows("dialog tbody tr", /Second Reader \S+ Deleted GONE[^]*Second Reader \S+ Viewed GONE/);
    await window.fill("dialog [name=patient]", "OTHER");
    await window.shows("dialog tbody tr", []);
  });

  test("an archive whose database is lost is rebuilt, and then shown", async (context) => {
    const archive = await Archive.withFilms({ id: "LOST", study: 1 });
    writeFileSync(join(archive.folder, "archive.sqlite3"), "");
    const window = await Window.open(archive);
    context.after(() => window.close());
    await window.click("Rebuild the database");
    await window.shows(".worklist li", "LOST");
  });
});
