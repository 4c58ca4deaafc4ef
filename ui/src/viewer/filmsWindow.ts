/** A second window for the films. This page draws into it, so it cannot fall out of step with the report. */

import { listen } from "@tauri-apps/api/event";
import { getAllWindows } from "@tauri-apps/api/window";
import { listenTo } from "../keys/keyboard";
import { useRoom } from "../room";
import styles from "../styles/index.css?inline";

export async function toggleFilmsWindow(): Promise<void> {
  if (useRoom.getState().filmsWindow) {
    closed();
    return (await getAllWindows()).find(({ label }) => label === "films")?.destroy();
  }
  const view = window.open("about:blank") as typeof window | null;
  if (!view) throw new Error("The films’ window could not be opened. They stay in this one.");
  // WebView2 serves a new window none of our files, so it is handed the styles. The links add the font where they load.
  const sheet = new view.CSSStyleSheet();
  sheet.replaceSync(styles);
  view.document.adoptedStyleSheets = [sheet];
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
