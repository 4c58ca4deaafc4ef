import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { PNG } from "pngjs";
import { Key } from "selenium-webdriver";
import { Archive, filmFolder, scratchFolder } from "./support/archive";
import { studyUid } from "./support/films";
import { Gate } from "./support/gate";
import { send } from "./support/ris";
import { eventually, freePort, Window } from "./support/window";

/** What is cut off or covered in the dialog on top. Only its body may scroll, and only up and down. */
const CLIPPED = `const dialog = [...document.querySelectorAll("dialog[open]")].at(-1), frame = dialog.getBoundingClientRect();
  const faults = [];
  if (frame.left < 0 || frame.top < 0 || frame.right > innerWidth || frame.bottom > innerHeight) faults.push("off screen");
  if (dialog.scrollHeight > dialog.clientHeight + 1) faults.push("the whole dialog scrolls");
  for (const each of dialog.querySelectorAll("dialog header :is(h2, button), dialog footer button, .dialog-bar button")) {
    const { left, right, top, bottom } = each.getBoundingClientRect();
    const isSeen = [top + 2, bottom - 2].every((y) => each.contains(document.elementFromPoint((left + right) / 2, y)));
    if (!isSeen || left < frame.left || right > frame.right) faults.push(each.ariaLabel ?? each.textContent);
  }
  for (const body of dialog.querySelectorAll(".dialog-body")) {
    if (body.scrollWidth > body.clientWidth + 1) faults.push("the body is too wide");
    if (body.clientHeight < Math.min(body.scrollHeight - 1, innerHeight / 3)) faults.push("the body is squeezed");
  }
  return faults;`;

/** Each way into a dialog, by the dialog's title. */
function dialogsOf(window: Window): Record<string, () => Promise<unknown>> {
  const drop = (name: string, bytes: string | Buffer) => {
    const path = join(scratchFolder(), name);
    writeFileSync(path, bytes);
    return window.drop(path);
  };
  const picture = new PNG({ width: 32, height: 32 });
  picture.data.forEach((_, at) => (picture.data[at] = at % 4 === 3 ? 255 : at >> 4));
  return {
    "Before you sign": () => window.command("sign"),
    "Critical result": () => window.command("critical"),
    "Key images": () => window.command("keyImages"),
    Keys: () => window.command("help"),
    "DICOM header": () => window.command("header"),
    "Course of": () => window.command("series"),
    Export: () => window.click("Export", ".report button"),
    "Export a de-identified data set": () => window.click("De-identified export"),
    "Delete this patient?": () =>
      window.command("settings").then(async () => {
        await window.click("Patients", ".dialog-bar button");
        await window.click("Delete TWIN");
      }),
    "Search the reports": () => window.command("searchReports"),
    "Calls and follow-ups": () => window.click("Calls and follow-ups"),
    "Search the PACS": () => window.command("searchPacs"),
    "Are these the same person?": () => window.click("Merge"),
    "Priors from": () => window.click("Fetch priors"),
    Import: () => drop("notes.txt", "not an image"),
    "Whose picture is this?": () => drop("film.png", PNG.sync.write(picture)),
    "Model card": () =>
      window.command("settings").then(async () => {
        await window.click("Models", ".dialog-bar button");
        await window.click("Built-in change model", "dialog .model");
      }),
  };
}

const SCREENS = [
  { name: "1366 by 768", width: 1366, height: 768, scale: 1 },
  { name: "1920 by 1080", width: 1920, height: 1080, scale: 1 },
  { name: "1920 by 1080 at 200%", width: 960, height: 540, scale: 2 },
];

/** The titles that stand in the source. */
function titlesInSource(): string[] {
  const files = readdirSync("ui/src", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".tsx"));
  const spelledOut = (text: string) => text.replaceAll("{TITLE}", /const TITLE = (".*")/.exec(text)?.[1] ?? "");
  const source = files.map((file) => spelledOut(readFileSync(join("ui/src", file), "utf8"))).join("\n");
  const titles = source.matchAll(/<(?:\w*Dialog|Confirm)\s+title=\{?["`]([^"`$]+)/g);
  return Array.from(titles, ([, title = ""]) => title.trim());
}

describe("dialogs", () => {
  test("those of an addendum and of closing let no text through either, and none is left untried", async (context) => {
    const archive = await Archive.withFilms({ id: "SIGNED", study: 1 }, { id: "OPEN", study: 2 });
    await archive.run("report", "sign", studyUid(1), "--findings", "Clear.", "--impression", "Normal.");
    const [port, arrived] = [
      await freePort(),
      filmFolder({ id: "ARRIVED", study: 3, date: "2025-01-01", accession: "A3" }),
    ];
    await archive.run("hl7", "listener", "--on", "--listen", `127.0.0.1:${port}`, "--allow", "RIS");
    await archive.run("pacs", "add", "Down", `PACS@127.0.0.1:${await freePort()}`, "--fetch-priors");
    await archive.run("pacs", "receiver", "--watch", arrived);
    const window = await Window.open(archive);
    context.after(() => window.close());
    const tried = ["Settings", ...Object.keys(dialogsOf(window))];
    const letsNothingThrough = async (title: string) => {
      await window.find("dialog h2", title);
      const written = await window.texts(".report textarea");
      await window.press("stray");
      assert.deepEqual(await window.texts(".report textarea"), written);
      await window.press(Key.ESCAPE);
      tried.push(title);
    };

    await window.openPatient("SIGNED");
    await window.find(".report .signature");
    await window.press("Also a pneumothorax.");
    await window.shows("[name=addendum]", ["Also a pneumothorax."]);
    await window.command("sign");
    await letsNothingThrough("Before you sign the addendum");
    await window.deliver("tauri://close-requested", null);
    await letsNothingThrough("An addendum is not signed");

    await eventually(async () => assert.match(await archive.run("studies"), /ARRIVED/));
    await archive.run(
      "report",
      "sign",
      studyUid(3),
      "--findings",
      "Clear.",
      "--impression",
      "Normal.",
      "--preliminary",
    );
    await window.openPatient("ARRIVED");
    await window.click("Priors may be missing");
    await letsNothingThrough("Priors may be missing");
    await window.click("Show the changes");
    await letsNothingThrough("Versions of this report");
    await eventually(() => send(port, "ORM^O01", "PID|||OTHER||Sample^Alma", "ORC|NW||A3", "OBR|1|||^Chest"));
    await window.click("1 RIS message to settle");
    await window.click("Match", ".orders button");
    await letsNothingThrough("Are these one person?");
    await window.click("Delete this order");
    await letsNothingThrough("Delete this order?");
    await window.press(Key.ESCAPE);

    await window.openPatient("OPEN");
    const saves = await Gate.forCalls(window, "save_report");
    await window.fill("[name=impression]", "Here.");
    await saves.holds(1);
    await archive.run("report", "edit", studyUid(2), "--impression", "There.");
    await saves.open();
    await window.deliver("tauri://close-requested", null);
    await letsNothingThrough("A report is not saved or not signed");

    const titles = titlesInSource();
    assert.ok(titles.includes("Keys"));
    assert.deepEqual(
      titles.filter((title) => !tried.includes(title)),
      [],
    );
  });

  for (const { name, width, height, scale } of SCREENS) {
    test(`none is clipped, or lets text through to the report, at ${name}`, async (context) => {
      const twin = { id: "TWIN", name: "Twin^Tam", born: "1950-01-01" };
      const archive = await Archive.withFilms(
        { ...twin, study: 1, date: "2020-01-01", born: "1960-01-01" },
        { ...twin, study: 2, date: "2020-01-02" },
        { ...twin, study: 3, date: "2020-01-03" },
      );
      await archive.run("pacs", "add", "Ward", `http://127.0.0.1:${await freePort()}/dicom-web`);
      const window = await Window.open(archive, { GDK_SCALE: String(scale) });
      context.after(() => window.close());
      await window.resize(width, height);
      assert.equal(await window.script("return devicePixelRatio"), scale);
      await window.command("nextUnread");
      await window.find("[name=findings]");
      const closeAll = () =>
        eventually(async () => {
          await window.press(Key.ESCAPE);
          assert.deepEqual(await window.texts("dialog"), []);
        });
      const check = async (what: string) => {
        await eventually(async () => assert.deepEqual(await window.script(CLIPPED), [], what));
        const folder = process.env.SCREENSHOTS;
        if (folder) writeFileSync(join(folder, `${width}-${what}.png`), await window.driver.takeScreenshot(), "base64");
      };

      const written = await window.texts("[name=findings], [name=impression]");
      const typeWithNoField = async () => {
        await window.script("[...document.querySelectorAll('dialog[open]')].at(-1).focus()");
        await window.press("stray");
      };

      for (const [title, open] of Object.entries(dialogsOf(window))) {
        await open();
        await window.find("dialog h2", title);
        await check(title);
        await typeWithNoField();
        await closeAll();
      }
      await window.command("settings");
      await window.find(".dialog-bar");
      for (const tab of await window.texts(".dialog-bar:first-of-type button")) {
        await window.click(tab, ".dialog-bar button");
        await check(tab);
        await typeWithNoField();
      }
      await window.click("Macros", ".dialog-bar button");
      await window.click("New macro");
      await window.press("drain");
      await window.shows(".macro input", ["drain"]);
      assert.deepEqual(await window.texts("[name=findings], [name=impression]"), written);
    });
  }
});
