/**
 * Where a key goes. Text goes into a text field, and into the report if no field has the focus and no dialog is open. It never presses a
 * button, so nothing that is typed or dictated can sign, delete, accept or change the study.
 */

import { useEffect, useEffectEvent } from "react";
import { flushSync } from "react-dom";
import { announce, useRoom } from "../room";
import { commandFor } from "./bindings";
import { dictate, focusReport, tabOn, typeInto } from "./caret";
import { chordOf, textOf } from "./chord";
import { SHORTCUTS, type ShortcutName } from "./table";

const TEXT_FIELD = "textarea, input:not([type=range], [type=checkbox], [type=radio])";

type Action = (place: number) => void;

const actions = new Map<ShortcutName, Set<Action>>();
let onRelease: (() => void) | undefined;
let held: KeyboardEvent[] | undefined;

/** Runs `action` with the place of the key among the command's keys, unless it is false or a dialog is open. */
export function useShortcut(name: ShortcutName, action: Action | false | undefined): void {
  const run = useEffectEvent((place: number) => action && action(place));
  useEffect(() => {
    const own: Action = (place) => run(place);
    actions.set(name, (actions.get(name) ?? new Set()).add(own));
    return () => void actions.get(name)?.delete(own);
  }, [name]);
}

/** For a command that lasts while its key is held. */
export function whenReleased(end: () => void): void {
  onRelease = end;
}

/** Keeps text, Tab and commands back until `edit` is made, since dictation software sends them without a pause. */
export function holdKeys(edit: Promise<void>): Promise<void> {
  held ??= [];
  return edit.finally(() => {
    const keys = held ?? [];
    held = undefined;
    // Each key acts on what has been drawn of the one before.
    flushSync(() => undefined);
    for (const key of keys) flushSync(() => routeKey(key, key.view?.document.activeElement ?? null));
  });
}

function topDialog(): HTMLDialogElement | undefined {
  const pages = [document, useRoom.getState().filmsWindow?.document];
  return pages.flatMap((page) => Array.from(page?.querySelectorAll<HTMLDialogElement>("dialog[open]") ?? [])).at(-1);
}

function press(control: Element | null | undefined): void {
  // The search field stands for its first match.
  if (control?.matches(TEXT_FIELD)) (control as HTMLInputElement).form?.requestSubmit();
  else (control as HTMLElement | null | undefined)?.click();
}

function routeText(event: KeyboardEvent, text: string, focused: Element | null): void {
  if (focused?.matches(`${TEXT_FIELD}, dialog :is(select, input)`)) {
    // Enter would save a form over whatever a dictated line had just put into it.
    if (text === "\n" && !focused.matches("textarea, form[data-enter-submits] *")) event.preventDefault();
    // A key that was held no longer types by itself.
    else if (event.defaultPrevented && focused.matches(TEXT_FIELD)) typeInto(focused as HTMLTextAreaElement, text);
    return;
  }
  event.preventDefault();
  dictateIfUncovered(text);
}

/** Words that went into a report behind a dialog would be saved, and signed, unseen. */
function dictateIfUncovered(text: string): void {
  if (!topDialog()) dictate(text);
  else if (text.trim()) announce("A dialog is open, so what you type goes nowhere.");
}

function routeKey(event: KeyboardEvent, focused: Element | null): void {
  if (event.isComposing || focused?.matches("[data-takes-keys]")) return;
  const [text, chord, dialog] = [textOf(event), chordOf(event), topDialog()];
  const command = chord === undefined ? undefined : commandFor(chord);
  if (held && (text !== undefined || chord === "Tab" || command)) {
    event.preventDefault();
    held.push(event);
    return;
  }
  if (text !== undefined) {
    routeText(event, text, focused);
    return;
  }
  if (chord === "Tab" && !dialog && focused?.matches("body, .report textarea") && tabOn()) {
    event.preventDefault();
    return;
  }
  if (!command || (dialog && chord === "Escape")) return;
  const { name, place } = command;
  if ((name === "undo" || name === "redo") && focused?.matches(`:is(${TEXT_FIELD}):not(.writing *)`)) return;
  event.preventDefault();
  if (event.repeat && !SHORTCUTS[name].repeats) return;
  if (name === "press") press(focused);
  else if (dialog && name === "sign") press(dialog.querySelector("button.primary:enabled"));
  else if (!dialog || name === "takeBack") [...(actions.get(name) ?? [])].forEach((action) => action(place));
  else press(dialog.querySelector(`[data-command=${name}]`));
}

/** Hands the focus back to the report, where dictation software expects a text field. */
export function leaveField(): void {
  if (!focusReport() && document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

/** For the main window, and for the films' own. */
export function listenTo(view: Window): void {
  const focused = () => view.document.activeElement;
  view.addEventListener("keydown", (event) => routeKey(event, focused()), { capture: true });
  const release = () => {
    onRelease?.();
    onRelease = undefined;
  };
  view.addEventListener("keyup", (event) => {
    release();
    // A button is pressed when Space comes up.
    if (event.key === " " && focused()?.matches("button")) event.preventDefault();
  });
  view.addEventListener("blur", release);
  // macOS would rewrite terms and IDs as they are typed. No field inherits these, so each gets them here.
  view.addEventListener("focusin", () => {
    const field = focused();
    if (!field?.matches(TEXT_FIELD)) return;
    for (const helper of ["autocorrect", "autocapitalize", "autocomplete"]) {
      if (!field.hasAttribute(helper)) field.setAttribute(helper, "off");
    }
  });
  view.addEventListener("paste", (event) => {
    if (focused()?.matches(TEXT_FIELD)) return;
    event.preventDefault();
    dictateIfUncovered(event.clipboardData?.getData("text/plain") ?? "");
  });
  // Before the click opens a dialog, which would hand the focus back to the button on closing.
  view.addEventListener(
    "click",
    ({ detail: clicks, target }) => {
      const clicked = (target as Element).closest(":is(button, [type=range], .screen, .words):not(dialog *)");
      if (clicks > 0 && clicked && view === window) leaveField();
    },
    { capture: true },
  );
  // The right button zooms, and the web view's own menu offers to reload the page. Text fields keep theirs.
  view.addEventListener("contextmenu", (event) => {
    if (!(event.target as Element).matches(TEXT_FIELD)) event.preventDefault();
  });
}
