import { useAnswer } from "../api/queries";
import type { Macro } from "../api/types";
import { reportField, selectPrompt, typeInto } from "../keys/caret";
import { useShortcut } from "../keys/keyboard";
import { announce } from "../room";

/** Writes the macro at the caret, over `letters` that stand before it, and selects its first field. */
export function insertMacro({ text }: Macro, letters = 0): void {
  const field = reportField();
  if (!field) return;
  field.focus();
  typeInto(field, text, field.selectionStart - letters);
  const end = field.selectionEnd;
  if (text.includes("[")) selectPrompt(field, end - text.length);
}

/** The reader's macros. The key expands the one whose name stands before the caret. */
export function useMacros(): Macro[] {
  const macros = useAnswer("habits", undefined).data?.macros ?? [];
  useShortcut("macro", () => {
    const field = reportField();
    const [typed = "", name = ""] =
      /([\p{L}\p{N}]+) ?$/u.exec(field?.value.slice(0, field.selectionStart).slice(-100) ?? "") ?? [];
    const macro = macros.find((each) => each.name.toLowerCase() === name.toLowerCase());
    if (macro) insertMacro(macro, typed.length);
    else announce(`You have no macro called “${name}”. Macros are made in Settings.`);
  });
  return macros;
}
