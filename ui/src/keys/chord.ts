/** What a key press is: text, or a chord that a command may have. */

/** Option types letters on a Mac, so there Control stands for Alt, and Command for Ctrl. */
const IS_MAC = navigator.userAgent.includes("Macintosh");

const KEY_NAMES: Record<string, string> = {
  " ": "Space",
  "=": "+",
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
};

function modifiers(event: KeyboardEvent): { control: boolean; alt: boolean } {
  if (IS_MAC) return { control: event.metaKey, alt: event.ctrlKey };
  // Windows reports AltGr as Ctrl with Alt, and Alt with the number pad spells a letter.
  const spells = event.altKey && (event.ctrlKey || /^Numpad\d/.test(event.code));
  return spells ? { control: false, alt: false } : { control: event.ctrlKey || event.metaKey, alt: event.altKey };
}

function isCharacter(key: string): boolean {
  return /^.$/u.test(key);
}

/** The text that the key would put into a text area, if any. */
export function textOf(event: KeyboardEvent): string | undefined {
  const { control, alt } = modifiers(event);
  if (control || alt) return undefined;
  return event.key === "Enter" ? "\n" : isCharacter(event.key) ? event.key : undefined;
}

/** Such as "Ctrl+Shift+Enter". Undefined for a modifier alone. */
export function chordOf(event: KeyboardEvent): string | undefined {
  const { key, code, shiftKey } = event;
  if (/^(Control|Alt|AltGraph|Shift|Meta|Super|Dead|Process)$/.test(key)) return undefined;
  const { control, alt } = modifiers(event);
  // On a layout without Latin letters, or with digits under Shift, a key goes by its place.
  const byPlace = /^Digit\d$/.test(code) || (/^Key[A-Z]$/.test(code) && !/^[ -~]$/.test(key)) ? code.at(-1) : undefined;
  const name =
    byPlace ?? KEY_NAMES[key] ?? (key === "Unidentified" ? code : isCharacter(key) ? key.toUpperCase() : key);
  const shifted = shiftKey && /^([A-Z←→↑↓]|..+)$/.test(name);
  const chord = [control && "Ctrl", alt && "Alt", shifted && "Shift", name].filter(Boolean).join("+");
  return chord === "Ctrl+Shift+Z" ? "Ctrl+Y" : chord;
}

/** Dictation sends whatever a typist could, so no command may have a key that writes or edits text. */
export function isFreeForCommands(chord: string): boolean {
  if (/^Ctrl\+(Shift\+)?([ACVX←→↑↓]|Home|End|Backspace|Delete|Insert)$/.test(chord)) return false;
  return /^(Ctrl|Alt)\+/.test(chord) || !/^(Shift\+)?(.|Space|Tab|Enter|Backspace|Delete|Home|End)?$/u.test(chord);
}

export function chordName(chord: string): string {
  return IS_MAC ? chord.replace("Ctrl+", "⌘").replace("Alt+", "⌃").replace("Shift+", "⇧") : chord;
}
