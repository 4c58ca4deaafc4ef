/** The keys that each command has for this reader. */

import { queryClient, useAnswer } from "../api/queries";
import type { Habits } from "../api/types";
import { chordName, isFreeForCommands } from "./chord";
import { SHORTCUTS, type ShortcutName } from "./table";

export function keysOf(name: ShortcutName, habits: Habits | undefined): string[] {
  return SHORTCUTS[name].keys.map((usual, place) => {
    const own = habits?.keys[name]?.[place];
    return own !== undefined && isFreeForCommands(own) ? own : usual;
  });
}

export interface Command {
  name: ShortcutName;
  /** Which of its keys. */
  place: number;
}

export function commandFor(chord: string): Command | undefined {
  const habits = queryClient.getQueryData<Habits>(["habits", undefined]);
  const commands = (Object.keys(SHORTCUTS) as ShortcutName[]).map((name) => ({
    name,
    place: keysOf(name, habits).indexOf(chord),
  }));
  return commands.find(({ place }) => place >= 0);
}

/** The command's first key, as the reader would name it. */
export function useKeyName(name: ShortcutName): string {
  return chordName(keysOf(name, useAnswer("habits", undefined).data)[0] ?? "");
}
