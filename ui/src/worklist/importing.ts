import { open } from "@tauri-apps/plugin-dialog";
import { create } from "zustand";
import { useActivity } from "../activity";
import { call } from "../api/commands";
import type { ImportSummary } from "../api/types";
import { count } from "../common/format";
import { announce, attempt, openStudy, useRoom } from "../room";

export const useImport = create<{
  running: boolean;
  /** Plain pictures that wait for the reader to name patient and date. */
  unidentified: string[];
  /** Set when something in it needs the reader's attention. */
  summary: ImportSummary | null;
  /** What was last imported, so that its corrections can be taken. */
  paths: string[];
}>(() => ({ running: false, unidentified: [], summary: null, paths: [] }));

export function outcome({ imported, reports, duplicates, corrected, cancelled }: ImportSummary): string {
  const known = duplicates > 0 ? `, ${count(duplicates, "was", "were")} already in the archive` : "";
  const reported = reports > 0 ? ` and ${count(reports, "report")}` : "";
  const mended = corrected > 0 ? ` ${count(corrected, "study was", "studies were")} corrected.` : "";
  return `${cancelled ? "Cancelled: " : ""}${count(imported, "image")}${reported} imported${known}.${mended}`;
}

/** An import never takes the reader away from an open study. */
export function showImported({ last_study: study }: ImportSummary): void {
  if (useRoom.getState().study === null) openStudy(study);
}

async function run(start: () => Promise<ImportSummary>) {
  if (useImport.getState().running) throw new Error("An import is running. Add these files when it has ended.");
  useActivity.setState({ imported: undefined });
  useImport.setState({ running: true, summary: null });
  try {
    const summary = await start();
    const { conflicts, corrections, unidentified } = summary;
    const waiting = new Set(unidentified);
    const skipped = summary.skipped.filter(({ path }) => !waiting.has(path));
    const failed = summary.failed.filter(({ path }) => !waiting.has(path));
    const remarkable = skipped.length + failed.length + conflicts.length + corrections.length > 0;
    useImport.setState({ unidentified, summary: remarkable ? { ...summary, skipped, failed } : null });
    if (!remarkable && waiting.size === 0) announce(outcome(summary));
    showImported(summary);
  } finally {
    useImport.setState({ running: false });
  }
}

export function importPaths(paths: string[], take_corrections = false): void {
  const start = () => {
    useImport.setState({ paths });
    return call("import", { request: { paths, issuer: null, picture: null, take_corrections } });
  };
  attempt(run(start));
}

export function loadDemo(): void {
  attempt(run(() => call("load_demo", undefined)));
}

export function chooseAndImport(what: "files" | "folder"): void {
  const choosing = open({ title: `Import ${what}`, multiple: true, directory: what === "folder" });
  attempt(choosing.then((paths) => paths && importPaths(paths)));
}
