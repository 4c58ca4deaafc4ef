import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { chordName, chordOf, textOf } from "../../ui/src/keys/chord";
import { Archive } from "./support/archive";
import { useWindow } from "./support/suite";

/** A press as a web view reports it: the character that the layout gives, the key's place, and what is held. */
function press(key: string, code: string, held: string) {
  const [ctrlKey, altKey, shiftKey, metaKey] = ["Ctrl", "Alt", "Shift", "Meta"].map((name) => held.includes(name));
  return { key, code, ctrlKey, altKey, shiftKey, metaKey } as KeyboardEvent;
}

function withSystem(name: string, check: () => void) {
  const before = Object.getOwnPropertyDescriptor(globalThis, "navigator");
  Object.defineProperty(globalThis, "navigator", { value: { userAgent: name }, configurable: true });
  try {
    check();
  } finally {
    Object.defineProperty(globalThis, "navigator", before ?? { value: undefined });
  }
}

const LAYOUTS: Record<string, [key: string, code: string, held: string, chord: string][]> = {
  AZERTY: [
    ["a", "KeyQ", "Alt", "Alt+A"],
    ["-", "Digit6", "Ctrl", "Ctrl+-"],
    ["-", "Digit6", "Alt", "Alt+6"],
    ["à", "Digit0", "Ctrl", "Ctrl+0"],
    [",", "KeyM", "Ctrl", "Ctrl+,"],
    [".", "Comma", "Alt Shift", "Alt+."],
  ],
  Swiss: [
    ["+", "Digit1", "Ctrl Shift", "Ctrl++"],
    ["/", "Digit7", "Alt Shift", "Alt+/"],
    ["z", "KeyY", "Ctrl", "Ctrl+Z"],
    [";", "Comma", "Alt Shift", "Alt+;"],
    ["ö", "Semicolon", "Alt", "Alt+Ö"],
  ],
  Russian: [
    ["т", "KeyN", "Alt", "Alt+N"],
    ["б", "Comma", "Ctrl", "Ctrl+,"],
    ["ю", "Period", "Alt", "Alt+."],
    ["ж", "Semicolon", "Alt", "Alt+;"],
  ],
  Greek: [
    ["α", "KeyA", "Alt", "Alt+A"],
    [";", "KeyQ", "Alt", "Alt+Q"],
    ["Dead", "Semicolon", "Alt", "Alt+;"],
  ],
};

describe("keyboards", () => {
  for (const [layout, presses] of Object.entries(LAYOUTS)) {
    test(`chords are read rightly on the ${layout} layout`, () =>
      withSystem("Windows", () => {
        for (const [key, code, held, chord] of presses) assert.equal(chordOf(press(key, code, held)), chord);
      }));
  }

  test("an accent and AltGr write text, and are no commands", () =>
    withSystem("Windows", () => {
      assert.equal(chordOf(press("Dead", "Semicolon", "")), undefined);
      assert.equal(textOf(press("@", "Digit0", "Ctrl Alt")), "@");
    }));

  test("on a Mac, Control alone stays with the text and the system, and Option alone writes", () =>
    withSystem("Macintosh", () => {
      for (const event of [press("a", "KeyA", "Ctrl"), press("ArrowUp", "ArrowUp", "Ctrl")]) {
        assert.deepEqual([chordOf(event), textOf(event)], [undefined, undefined]);
      }
      assert.equal(textOf(press("å", "KeyA", "Alt")), "å");
      assert.equal(chordOf(press("a", "KeyA", "Ctrl Alt")), "Alt+A");
      assert.equal(chordOf(press("Dead", "KeyN", "Ctrl Alt")), "Alt+N");
      assert.equal(chordOf(press("Enter", "Enter", "Meta")), "Ctrl+Enter");
      assert.equal(chordName("Alt+A"), "⌃⌥A");
    }));

  describe("in the window", () => {
    const session = useWindow(() => Archive.withFilms({ id: "TYPED", study: 1 }));

    test("no field lets the system correct or remember what is typed", async () => {
      const { window } = session;
      const helpers = () =>
        window.script(`return ["autocorrect", "autocapitalize", "autocomplete"].map((name) =>
          document.activeElement.getAttribute(name))`);
      await window.openPatient("TYPED");
      await window.fill("[name=impression]", "Clear");
      assert.deepEqual(await helpers(), ["off", "off", "off"]);
      await window.command("search");
      await window.press("T", Key.BACK_SPACE);
      assert.deepEqual(await helpers(), ["off", "off", "off"]);
    });

    // WebDriver has no input method. A web view ends a composition when the field is rewritten or loses the focus.
    test("nothing disturbs a field while an input method composes in it, not even an autosave", async () => {
      const { window } = session;
      await window.openPatient("TYPED");
      await window.script(`const field = (window.composed = document.querySelector("[name=findings]"));
        field.focus();
        window.disturbances = [];
        const own = Object.getOwnPropertyDescriptor(field, "value");
        Object.defineProperty(field, "value", { ...own, set: (text) => (disturbances.push(text), own.set.call(field, text)) });
        field.addEventListener("blur", () => disturbances.push("blur"));`);
      const before = await window.text("[name=findings]");
      assert.match(before, /\]$/);
      for (const word of ["h", "はい", "肺"]) {
        await window.script(
          `composed.setRangeText(arguments[0], arguments[1], composed.value.length, "end");
          composed.dispatchEvent(new InputEvent("input", { bubbles: true, isComposing: true }));`,
          word,
          before.length,
        );
        await window.shows(".saved", ["Saved"]);
        assert.equal(await window.text("[name=findings]"), before + word);
      }
      assert.deepEqual(await window.script("return [disturbances, document.activeElement === composed]"), [[], true]);
    });
  });
});
