import { useMutation } from "@tanstack/react-query";
import { useState, type KeyboardEvent } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Habits } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { commandFor, keysOf, type Command } from "../keys/bindings";
import { chordName, chordOf, isFreeForCommands } from "../keys/chord";
import { SHORTCUT_GROUPS, SHORTCUTS, type ShortcutName } from "../keys/table";

function withKey(habits: Habits, { name, place }: Command, chord: string): Habits["keys"] {
  if (!isFreeForCommands(chord)) {
    throw new Error(`${chordName(chord)} writes or edits text. Use a function key, or hold ${chordName("Alt+")} too.`);
  }
  const holder = commandFor(chord);
  if (holder && (holder.name !== name || holder.place !== place)) {
    throw new Error(`${chordName(chord)} is “${SHORTCUTS[holder.name].does}”. Give that another key first.`);
  }
  return { ...habits.keys, [name]: keysOf(name, habits).with(place, chord) };
}

export function KeysDialog({ onClose }: { onClose: () => void }) {
  const habits = useAnswer("habits", undefined).data;
  const [changing, setChanging] = useState<Command>();
  const saving = useMutation({
    mutationFn: async (keys: (habits: Habits) => Habits["keys"]) => {
      if (habits) await call("save_habits", { habits: { ...habits, keys: keys(habits) } });
    },
    onSettled: () => setChanging(undefined),
  });

  function take(event: KeyboardEvent) {
    const chord = chordOf(event.nativeEvent);
    if (!changing || chord === undefined) return;
    event.preventDefault();
    if (chord === "Escape") setChanging(undefined);
    else saving.mutate((habits) => withKey(habits, changing, chord));
  }

  function keyButton(name: ShortcutName, chord: string, place: number) {
    const waits = changing?.name === name && changing.place === place;
    return (
      <button
        key={place}
        aria-label={`${SHORTCUTS[name].does}: ${chordName(chord)}`}
        aria-pressed={waits}
        data-takes-keys={waits || undefined}
        onClick={({ currentTarget }) => {
          currentTarget.focus();
          saving.reset();
          setChanging({ name, place });
        }}
        onKeyDown={take}
        onBlur={() => setChanging(undefined)}
      >
        {waits ? "Press a key" : chordName(chord)}
      </button>
    );
  }

  return (
    <Dialog title="Keys" wide onClose={onClose}>
      <DialogBody>
        <p>
          Whatever you type or dictate goes into the report, so every command is a chord or a function key. To change
          one, click it and press the new key, or the button of your microphone or mouse.
        </p>
        <div className="keys">
          {Object.entries(SHORTCUT_GROUPS).map(([group, shortcuts]) => (
            <section key={group}>
              <h3>{group}</h3>
              <dl>
                {(Object.keys(shortcuts) as ShortcutName[]).map((name) => (
                  <div key={name}>
                    <dt>{SHORTCUTS[name].does}</dt>
                    <dd>{keysOf(name, habits).map((chord, place) => keyButton(name, chord, place))}</dd>
                  </div>
                ))}
              </dl>
            </section>
          ))}
        </div>
      </DialogBody>
      <footer>
        <p className={saving.error ? "caution" : "quiet"} role="status">
          {saving.error?.message ?? "Left drag works the chosen tool, middle drag pans, right drag or the wheel zooms."}
        </p>
        <button onClick={() => saving.mutate(() => ({}))}>Restore the usual keys</button>
      </footer>
    </Dialog>
  );
}
