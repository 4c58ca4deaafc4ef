import { useEffect, useEffectEvent } from "react";

/** Every key of the window. The tooltips and the list behind `?` come from this table. */
export const SHORTCUT_GROUPS = {
  Studies: {
    firstUnread: { keys: ["Enter"], does: "Start reading" },
    previousRow: { keys: ["Ctrl+↑"], does: "Previous in the worklist" },
    nextRow: { keys: ["Ctrl+↓"], does: "Next in the worklist" },
    earlierStudy: { keys: ["Ctrl+←"], does: "Patient's earlier study" },
    laterStudy: { keys: ["Ctrl+→"], does: "Patient's later study" },
    olderPrior: { keys: ["["], does: "Older prior" },
    newerPrior: { keys: ["]"], does: "Newer prior" },
    search: { keys: ["/"], does: "Search" },
    worklist: { keys: ["L"], does: "Show or hide the worklist" },
    importFiles: { keys: ["Ctrl+O"], does: "Import files" },
    settings: { keys: ["Ctrl+,"], does: "Settings" },
    help: { keys: ["?"], does: "Keys" },
  },
  Viewing: {
    window: { keys: ["W"], does: "Window and level" },
    pan: { keys: ["T"], does: "Pan" },
    zoom: { keys: ["Z"], does: "Zoom" },
    zoomStep: { keys: ["+", "-"], does: "Zoom in and out", repeats: true },
    panStep: {
      keys: ["Shift+←", "Shift+→", "Shift+↑", "Shift+↓"],
      shownAs: "Shift+arrows",
      does: "Move the image",
      repeats: true,
    },
    magnifier: { keys: ["G"], does: "Magnifier" },
    preset: { keys: ["1", "2", "3", "4", "5", "6", "7", "8", "9"], shownAs: "1–9", does: "Window presets" },
    invert: { keys: ["I"], does: "Invert" },
    rotate: { keys: ["R"], does: "Rotate" },
    flip: { keys: ["H"], does: "Flip" },
    reset: { keys: ["Space"], does: "Reset the view" },
    link: { keys: ["K"], does: "Link pan, zoom and window" },
    enlarge: { keys: ["."], does: "One image or two" },
    header: { keys: ["J"], does: "DICOM header" },
  },
  "Comparing and measuring": {
    nextMap: { keys: ["M"], does: "Next finding's map" },
    hideMap: { keys: ["Q"], does: "Hide the map or subtraction while held" },
    blink: { keys: ["B"], does: "Blink" },
    subtraction: { keys: ["U"], does: "Subtraction" },
    landmarks: { keys: [";"], does: "Align by points" },
    series: { keys: ["0"], does: "Course of the whole series" },
    length: { keys: ["D"], does: "Distance" },
    angle: { keys: ["V"], does: "Angle" },
    ellipse: { keys: ["O"], does: "Ellipse" },
    arrow: { keys: ["P"], does: "Arrow" },
    cardiothoracic_ratio: { keys: ["C"], does: "Cardiothoracic ratio" },
    outlines: { keys: [","], does: "Outlines of lungs and heart" },
    leave: { keys: ["Escape"], does: "Leave a field or a drawing", whileTyping: true },
  },
  Reporting: {
    acceptAll: { keys: ["A"], does: "Accept all" },
    accept: { keys: ["Y"], does: "Accept the sentence" },
    edit: { keys: ["E"], does: "Edit the sentence" },
    drop: { keys: ["X"], does: "Drop the sentence" },
    moveInDraft: { keys: ["↑", "↓"], does: "Choose a sentence" },
    write: { keys: ["F"], does: "Write at the next prompt" },
    none: { keys: ["N"], does: "Answer the prompt “None.”" },
    undo: { keys: ["Ctrl+Z"], does: "Undo", whileTyping: true },
    redo: { keys: ["Ctrl+Y"], does: "Redo", whileTyping: true },
    sign: { keys: ["S", "Ctrl+Enter"], does: "Sign and next", whileTyping: true },
  },
} satisfies Record<string, Record<string, Shortcut>>;

export interface Shortcut {
  keys: string[];
  /** Stands for many keys in the list. */
  shownAs?: string;
  does: string;
  /** Its keys that type nothing also work inside the report's text. */
  whileTyping?: boolean;
  /** Holding the key repeats it. Most must not: one would accept sentence after sentence. */
  repeats?: boolean;
}

type KeysOfEach<T> = T extends unknown ? keyof T : never;
export type ShortcutName = KeysOfEach<(typeof SHORTCUT_GROUPS)[keyof typeof SHORTCUT_GROUPS]>;

export const SHORTCUTS = Object.assign({}, ...Object.values(SHORTCUT_GROUPS)) as Record<ShortcutName, Shortcut>;

const KEY_NAMES: Record<string, string> = {
  " ": "Space",
  "=": "+",
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
};

function chord({ key, altKey, ctrlKey, metaKey, shiftKey }: KeyboardEvent): string {
  // Many layouts need Option or AltGr for a bracket, and Windows reports AltGr as Ctrl with Alt.
  if (altKey) return /^[[\]]$/.test(key) ? key : `Alt+${key}`;
  const control = ctrlKey || metaKey;
  if (control && shiftKey && key.toUpperCase() === "Z") return "Ctrl+Y";
  const name = KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  return (control ? "Ctrl+" : "") + (shiftKey && key.startsWith("Arrow") ? "Shift+" : "") + name;
}

/** Whether the focused control has its own use for the key. */
function controlWants(key: string, shortcut: Shortcut): boolean {
  const focused = document.activeElement;
  if (focused?.matches("textarea")) return !shortcut.whileTyping || key.length === 1;
  if (focused?.matches("input:not([type=range], [type=checkbox])")) return key !== "Escape";
  if (focused?.matches("select, input") && /^[↑↓]$/.test(key)) return true;
  return (key === "Space" || key === "Enter") && focused !== document.body && !focused?.matches("[tabindex]");
}

/** Runs `action` with the key pressed, unless it is false or a dialog is open. */
export function useShortcut(name: ShortcutName, action: ((key: string) => void) | false | undefined): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const key = chord(event);
    const shortcut = SHORTCUTS[name];
    if (!action || event.isComposing || !shortcut.keys.includes(key)) return;
    if (document.querySelector("dialog[open]") || controlWants(key, shortcut)) return;
    event.preventDefault();
    if (shortcut.repeats || !event.repeat) action(key);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}

export function leaveField(): void {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

/** A control that was clicked would keep the focus, and take Space and Enter from the images. */
export function releaseClickedControls(): void {
  const release = ({ detail: clicks }: MouseEvent) => {
    if (clicks > 0 && document.activeElement?.matches(":is(button, [type=range]):not(dialog *)")) leaveField();
  };
  // Before the click opens a dialog, which would hand the focus back on closing.
  addEventListener("click", release, { capture: true });
}
