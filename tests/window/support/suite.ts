import { after, before, beforeEach } from "node:test";
import { Key } from "selenium-webdriver";
import type { Check, Draft, Report, ReportText } from "../../../ui/src/api/types";
import type { Archive } from "./archive";
import { eventually, Window } from "./window";

export interface Session {
  archive: Archive;
  window: Window;
}

/** One archive and one window for the tests of a `describe`. */
export function useWindow(prepare: () => Archive | Promise<Archive>): Session {
  const session = {} as Session;
  before(async () => {
    session.archive = await prepare();
    session.window = await Window.open(session.archive);
  });
  // A test that fails with a dialog open must not fail the following ones.
  beforeEach(() =>
    eventually(async () => {
      if ((await session.window.texts("dialog[open]")).length === 0) return;
      await session.window.press(Key.ESCAPE);
      throw new Error("a dialog stays open");
    }),
  );
  after(() => session.window.close());
  return session;
}

/** What `app report show --json` prints. */
export interface Stored extends ReportText, Pick<Report, "status" | "signed" | "addenda"> {
  draft: Draft | null;
  checks: Check[];
}

export function storedReport(archive: Archive, study: string): Promise<Stored> {
  return archive.json("report", "show", study);
}

/** The sentences of the draft on screen that await review, once there are any. */
export async function draftSentences(window: Window): Promise<string[]> {
  await window.find(".draft .words");
  return window.texts(".draft .words");
}

/** Lays a finding's map on the films, unless the study has opened with it. */
export async function chooseMap(window: Window, finding: string): Promise<void> {
  await window.find(".finding", finding);
  if ((await window.text(".legend strong")) !== finding) await window.click(finding, ".finding");
  await window.shows(".legend strong", [finding]);
}

/** Chooses a map, at its lowest threshold, and waits until it outlines something on both films. */
export async function layEffusionMap(window: Window): Promise<void> {
  await chooseMap(window, "Effusion");
  await (await window.find(".legend input")).sendKeys(Key.HOME);
  await window.shows(".map .outline:not([d=''])", ["", ""]);
}

/** Signs whatever the checks say, and waits out the time in which that can be taken back. */
export async function sign(window: Window, key: "sign" | "signPreliminary" = "sign"): Promise<void> {
  await window.command(key);
  await window.find("dialog .primary, .waiting-signature");
  if ((await window.texts("dialog")).length > 0) await window.command("sign");
  await window.outwaitSignatures();
}
