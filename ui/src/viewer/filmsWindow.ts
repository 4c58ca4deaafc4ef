/** A second window for the films. This page draws into it, so it cannot fall out of step with the report. */

import { listen } from "@tauri-apps/api/event";
import { getAllWindows } from "@tauri-apps/api/window";
import { listenTo } from "../keys/keyboard";
import { useRoom } from "../room";

export async function toggleFilmsWindow(): Promise<void> {
  if (useRoom.getState().filmsWindow) {
    closed();
    return (await getAllWindows()).find(({ label }) => label === "films")?.destroy();
  }
  const view = window.open("about:blank");
  if (!view) throw new Error("The films’ window could not be opened. They stay in this one.");
  for (const { href } of Array.from(document.querySelectorAll<HTMLLinkElement>("link[rel=stylesheet]"))) {
    view.document.head.append(Object.assign(view.document.createElement("link"), { rel: "stylesheet", href }));
  }
  view.document.body.className = "films-window";
  listenTo(view);
  useRoom.setState({ filmsWindow: view, worklistShown: true });
}

function closed(): void {
  useRoom.setState(({ study }) => ({ filmsWindow: null, worklistShown: study === null }));
}

export async function followFilmsWindow(): Promise<void> {
  await listen("films-closed", closed);
}
