/** What a key press is: text, or a chord that a command may have. */

function isMac(): boolean {
  return navigator.userAgent.includes("Macintosh");
}

const KEY_NAMES: Record<string, string> = {
  " ": "Space",
  "=": "+",
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
};

const PUNCTUATION_PLACES: Record<string, string> = { Comma: ",", Period: ".", Semicolon: ";" };

/** Undefined where the press is the system's. */
function modifiers(event: KeyboardEvent): { control: boolean; alt: boolean } | undefined {
  // On a Mac, Option types letters, and Control edits text and moves between desktops. Only the two together are free.
  if (isMac()) return event.ctrlKey && !event.altKey ? undefined : { control: event.metaKey, alt: event.ctrlKey };
  // Windows reports AltGr as Ctrl with Alt, and Alt with the number pad spells a letter.
  const spells = event.altKey && (event.ctrlKey || /^Numpad\d/.test(event.code));
  return spells ? { control: false, alt: false } : { control: event.ctrlKey || event.metaKey, alt: event.altKey };
}

function isCharacter(key: string): boolean {
  return /^.$/u.test(key);
}

/** The text that the key would put into a text area, if any. */
export function textOf(event: KeyboardEvent): string | undefined {
  const held = modifiers(event);
  if (!held || held.control || held.alt) return undefined;
  return event.key === "Enter" ? "\n" : isCharacter(event.key) ? event.key : undefined;
}

/** What a US keyboard has in this key's place, where the layout's own character would match no command. */
function nameByPlace({ key, code }: KeyboardEvent, control: boolean): string | undefined {
  // AZERTY has its digits under Shift and its minus among them, and the Swiss layout its plus and its slash.
  if (/^Digit\d$/.test(code)) return key === "/" || (control && /^[+-]$/.test(key)) ? undefined : code.at(-1);
  // Greek has its question mark, which is a semicolon, in the place of Q.
  if (/^Key[A-Z]$/.test(code)) return !/^[ -~]$/.test(key) || code + key === "KeyQ;" ? code.at(-1) : undefined;
  return key === "Dead" || /^(?!\p{Script=Latin})\p{L}$/u.test(key) ? PUNCTUATION_PLACES[code] : undefined;
}

/** Such as "Ctrl+Shift+Enter". Undefined for a modifier alone, and for an accent. */
export function chordOf(event: KeyboardEvent): string | undefined {
  const { key, code, shiftKey } = event;
  const held = modifiers(event);
  if (!held || /^(Control|Alt|AltGraph|Shift|Meta|Super|Process)$/.test(key)) return undefined;
  const { control, alt } = held;
  const byPlace = nameByPlace(event, control);
  if (key === "Dead" && !(byPlace && (control || alt))) return undefined;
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
  return isMac() ? chord.replace("Ctrl+", "⌘").replace("Alt+", "⌃⌥").replace("Shift+", "⇧") : chord;
}
