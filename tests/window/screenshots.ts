/** Makes the pictures of docs/screenshots from the demo patients. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";
import { Key } from "selenium-webdriver";
import { Archive, scratchFolder } from "./support/archive";
import { onFitted, screenBox, type Box } from "./support/pixels";
import { draftSentences, sign } from "./support/suite";
import { eventually, Window, type Point } from "./support/window";

const DEMO_SHAPE = 39 / 36;

const archive = await Archive.withDemo();
const window = await Window.open(archive);

/** Saves the part of the window that `css` covers, once the models are idle. */
async function save(name: string, css: string) {
  await window.imagesShown();
  await window.shows(".finding", "Effusion");
  await eventually(async () => {
    const count = async (css: string) => (await window.texts(css)).length;
    assert.equal(
      await count(".course circle"),
      (await count("li > .finding")) * (await count(".tile")),
      "every course is traced",
    );
  });
  await window.shows(".jobs", [""]);
  await window.script("return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
  const box = await window.script<Box>(
    "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()",
    css,
  );
  const whole = PNG.sync.read(Buffer.from(await window.driver.takeScreenshot(), "base64"));
  const part = new PNG({ width: Math.floor(box.width), height: Math.floor(box.height) });
  PNG.bitblt(whole, part, Math.floor(box.x), Math.floor(box.y), part.width, part.height);
  // Six bits a channel halve the file, and the eye cannot tell.
  part.data.forEach((value, at) => (part.data[at] = value === 255 ? value : value & 0xfc));
  writeFileSync(
    `docs/screenshots/${name}.png`,
    PNG.sync.write(part, { colorType: 2, filterType: 1, deflateStrategy: 0 }),
  );
}

async function measureRatio(side: "prior" | "current", heart: [Point, Point], chest: [Point, Point]) {
  const box = await screenBox(window, side);
  for (const [from, to] of [heart, chest])
    await window.drag(onFitted(box, DEMO_SHAPE, from), onFitted(box, DEMO_SHAPE, to));
}

try {
  await window.driver.manage().window().setRect({ width: 1600, height: 860 });
  await window.openPatient("SYN-DEMO-5");
  await draftSentences(window);
  await window.find(".finding");
  await window.find(".legend");
  await save("reading-room", ".app");

  await window.command("subtraction");
  await window.find(".subtraction canvas");
  await save("subtraction", ".viewer");
  await window.command("subtraction", "series");
  await window.find(".series img");
  await window.shows(".series .state:not([data-state])", []);
  await window.script(`return Promise.all([...document.querySelectorAll(".series img")].map((each) => each.decode()))`);
  await save("course", "dialog");
  await window.press(Key.ESCAPE);
  await window.shows("dialog", []);

  await window.command("acceptAll");
  await save("report", ".side");
  await window.fill("[name=impression]", "Small right apical pneumothorax.");
  await window.command("sign");
  await window.find("dialog .primary");
  await save("signing", "dialog");
  await window.press(Key.ESCAPE);

  await window.openPatient("SYN-DEMO-3");
  await window.click("", ".timeline li:first-child .tile");
  await window.imagesShown();
  await window.command("cardiothoracic_ratio");
  await measureRatio(
    "prior",
    [
      [0.345, 0.68],
      [0.737, 0.74],
    ],
    [
      [0.15, 0.75],
      [0.85, 0.75],
    ],
  );
  await measureRatio(
    "current",
    [
      [0.326, 0.63],
      [0.812, 0.68],
    ],
    [
      [0.15, 0.75],
      [0.85, 0.75],
    ],
  );
  await window.find(".measured .before");
  await window.command("window");
  await draftSentences(window);
  await save("measuring", ".reading");

  await window.command("none", "acceptAll");
  await window.fill("[name=impression]", "The heart has enlarged since the earliest study.");
  await sign(window);
  const pdf = join(scratchFolder(), "report.pdf");
  await archive.run("report", "export", "SYN-DEMO-3-4", "--out", pdf);
  execFileSync("pdftoppm", ["-png", "-singlefile", "-r", "80", pdf, "docs/screenshots/printed-report"]);
} finally {
  await window.close();
}
