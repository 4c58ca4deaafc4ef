import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Archive, scratchFolder } from "./support/archive";
import { chooseMap, useWindow } from "./support/suite";
import { eventually, type Window } from "./support/window";

/** WebDriver cannot reach the system's dialog for saving, so this answers the next ones in its place. */
async function willSaveAs(window: Window, name: string): Promise<string> {
  const path = join(scratchFolder(), name);
  const body = `const [path] = arguments, next = fetch;
    const headers = { "Tauri-Response": "ok", "Content-Type": "application/json" };
    window.fetch = async (url, request) =>
      decodeURIComponent(url).endsWith("dialog|save") ? new Response(JSON.stringify(path), { headers }) : next(url, request);`;
  await window.script(body, path);
  return path;
}

describe("export", () => {
  const session = useWindow(() => Archive.withDemo());

  test("writes what has just been typed, marked as unsigned, and the map on screen", async () => {
    const { window } = session;
    await window.openPatient("SYN-DEMO-1");
    await window.fill("[name=impression]", "Typed a moment ago.");
    const text = await willSaveAs(window, "report.txt");
    await window.click("Export", ".report header button");
    await window.shows("dialog", "This report is not final");
    await window.click("Text", "dialog .formats button");
    await window.announces(text);
    assert.match(readFileSync(text, "utf8"), /NOT SIGNED.*Typed a moment ago/s);

    await chooseMap(window, "Effusion");
    const map = await willSaveAs(window, "map.dcm");
    await window.click("Export", ".report header button");
    await window.click("DICOM image", "dialog .formats button");
    await window.announces(map);
    assert.match(readFileSync(map, "latin1"), /effusion: .* by Interval's built-in change model/);
  });

  test("prints the PDF's pages, with the key images that the reader chose, and keeps none after", async () => {
    const { window } = session;
    await window.fill("[name=findings]", "A <b>bold</b> claim.");
    await window.command("keyImages");
    await window.shows(".key-images label:has(:checked)", /^PA view[^\n]*$|^AP view[^\n]*$/);
    await window.click("PRIOR", ".key-images label");
    await window.click("Done");
    // WebDriver cannot reach the system's dialog for printing either.
    await window.script(`window.print = () => (window.printed = [...document.querySelectorAll(".printed :is(text, image)")]
      .map((each) => each.textContent || "(picture)").join("\\n"))`);
    await window.command("print");
    await eventually(async () =>
      assert.match(
        await window.script("return printed"),
        /NOT SIGNED.*A <b>bold<\/b> claim.*\(picture\).*\(picture\)\nPRIOR: /s,
      ),
    );
    await window.openPatient("SYN-DEMO-3");
    await window.shows(".printed", []);
  });

  test("de-identifies the chosen patients, and says what is left to check", async () => {
    const { window, archive } = session;
    const folder = await willSaveAs(window, "set");
    await window.click("De-identified export");
    await window.fill("dialog [aria-label='Find patients']", "SYN-DEMO-2");
    await window.shows("dialog .patients label:nth-child(n+2)", /^[^\n]*SYN-DEMO-2[^\n]*$/);
    await window.click("SYN-DEMO-2", "dialog .patients label");
    await window.click("Export", "dialog .primary");
    await window.shows("dialog", /Wrote 2 patients.*searched for burnt-in text.*free text/);
    assert.doesNotMatch(readFileSync(join(folder, "studies.csv"), "utf8"), /SYN-DEMO/);
    await archive.run("dataset", "check", folder);
  });
});
