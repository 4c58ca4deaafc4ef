/** The window, driven through WebDriver. Every step waits for a condition, never for a time. */

import assert from "node:assert/strict";
import { Button, Key, type WebDriver, type WebElement } from "selenium-webdriver";
import type { CommandName } from "../../../ui/src/api/commands";
import { SHORTCUTS, type ShortcutName } from "../../../ui/src/keys/table";
import type { Archive } from "./archive";
import { launch } from "./engines";
import { eventually, PATIENCE_MS } from "./waiting";

export { eventually, freePort } from "./waiting";

export type Point = [x: number, y: number];

const RECORD_NOTICES = `window.notices = [];
  let last;
  new MutationObserver(() => {
    const text = document.querySelector(".notice")?.textContent;
    if (text && text !== last) notices.push(text);
    last = text;
  }).observe(document.body, { childList: true, subtree: true, characterData: true });`;

/** Stops the ten seconds of a signature from running out by themselves, so that a test can act in them. */
const HOLD_WAITS = `window.waits = new Map();
  const [set, clear] = [setTimeout, clearTimeout];
  window.setTimeout = (action, ms, ...rest) => {
    if (ms !== 10000) return set(action, ms, ...rest);
    const id = set(() => {}, 0);
    waits.set(id, action);
    return id;
  };
  window.clearTimeout = (id) => (waits.delete(id), clear(id));`;

/** WebDriver aims before it clicks, as a hand does. A target that moves in between is a fault of the page. */
const WATCH_AIM = `const target = arguments[0].closest("select") ?? arguments[0];
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
  const aim = (window.aim = { hit: null, done: new AbortController() });
  addEventListener("click", (event) => {
    if (!target.contains(event.target)) aim.hit = event.target.outerHTML.slice(0, 200);
  }, { capture: true, once: true, signal: aim.done.signal });`;

const KEYS: Record<string, string> = {
  Ctrl: Key.CONTROL,
  Alt: Key.ALT,
  Shift: Key.SHIFT,
  Enter: Key.ENTER,
  Escape: Key.ESCAPE,
  Backspace: Key.BACK_SPACE,
  PageUp: Key.PAGE_UP,
  PageDown: Key.PAGE_DOWN,
  "←": Key.ARROW_LEFT,
  "→": Key.ARROW_RIGHT,
  "↑": Key.ARROW_UP,
  "↓": Key.ARROW_DOWN,
  "+": "=",
  F1: Key.F1,
  F2: Key.F2,
  F3: Key.F3,
  F4: Key.F4,
  F9: Key.F9,
};

/** A command, or one of its several keys. */
type Command = ShortcutName | [ShortcutName, number];

function chordFor(command: Command): string {
  const [name, place] = typeof command === "string" ? [command, 0] : command;
  return SHORTCUTS[name].keys[place] ?? "";
}

function keysOf(chord: string): string[] {
  return chord.split(/(?<=\w)\+/).map((name) => KEYS[name] ?? name.toLowerCase());
}

export class Window {
  /** How many chords have been pressed. */
  strokes = 0;

  private constructor(
    readonly driver: WebDriver,
    private readonly stop: () => void,
    /** When the driver was asked to start the app, as `Date.now()` counts. */
    readonly launchedAt: number,
  ) {}

  static async open(
    archive: Archive,
    environment: Record<string, string> = {},
    command: string[] = [],
  ): Promise<Window> {
    const { driver, stop, launchedAt } = await launch(["--data-dir", archive.folder, ...command], environment);
    const window = new Window(driver, stop, launchedAt);
    await window.driver.manage().setTimeouts({ script: PATIENCE_MS });
    await window.find("main");
    await window.script(RECORD_NOTICES + HOLD_WAITS);
    return window;
  }

  async close(): Promise<void> {
    // The app may have closed its window itself.
    await Promise.allSettled([this.driver.quit()]);
    this.stop();
  }

  /** Runs a function body in the page, and waits for it if it returns a promise. */
  script<T>(body: string, ...values: unknown[]): Promise<T> {
    return this.driver.executeScript<T>(body, ...values);
  }

  /** The first enabled match of `css` whose label or text contains `text`. An open dialog hides all behind it. */
  find(css: string, text = ""): Promise<WebElement> {
    return eventually(async () => {
      const found = await this.script<WebElement | null>(
        `const [css, text] = arguments;
         const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
         return [...document.querySelectorAll(css)].find((each) =>
           (!dialog || dialog.contains(each)) && !each.disabled && (each.ariaLabel ?? each.textContent).includes(text));`,
        css,
        text,
      );
      assert.ok(found, `nothing matches ${css} "${text}"`);
      return found;
    });
  }

  /** What each match says: a field's value, or else its text. */
  texts(css: string): Promise<string[]> {
    const body = `return [...document.querySelectorAll(arguments[0])].map((each) =>
      each.matches("input, textarea") ? each.value : (each.innerText ?? each.textContent).replace(/\\s+/g, " ").trim())`;
    return this.script(body, css);
  }

  async text(css: string): Promise<string> {
    return (await this.texts(css)).join("\n");
  }

  /** Waits until the matches of `css` say exactly these texts, contain this one, or fit this pattern. */
  shows(css: string, expected: string[] | string | RegExp): Promise<void> {
    return eventually(async () => {
      const texts = await this.texts(css);
      const all = texts.join("\n");
      if (Array.isArray(expected)) assert.deepEqual(texts, expected);
      else if (typeof expected === "string")
        assert.ok(all.includes(expected), `${css} says "${all}", not "${expected}"`);
      else assert.match(all, expected);
    });
  }

  /** Waits for a notice that contains this text and has not been waited for before. It may have faded since. */
  announces(text: string): Promise<void> {
    return eventually(async () => {
      const notices = await this.script<string[]>("return notices");
      const index = notices.findIndex((notice) => notice.includes(text));
      assert.ok(index >= 0, `the notices were ${JSON.stringify(notices)}, without "${text}"`);
      await this.script("notices.splice(0, arguments[0] + 1)", index);
    });
  }

  /**
   * Puts a function of the page between it and a command. `handler` is its source. It gets `send`, which passes the call
   * on to Rust and resolves to the response, and it returns the response that the page will see.
   */
  intercept(command: CommandName | "pixels", handler: string): Promise<void> {
    return this.script(`const next = fetch, handler = ${handler};
      window.fetch = (url, request) =>
        url.endsWith("/${command}") ? handler(() => next(url, request)) : next(url, request);`);
  }

  /** Alters a command's answers in place. `change` is the source of a function of the answer. */
  alterAnswers(command: CommandName, change: string): Promise<void> {
    const handler = `async (send) => {
      const response = await send();
      if (response.headers.get("Tauri-Response") !== "ok") return response;
      const answer = await response.json();
      (${change})(answer);
      return new Response(JSON.stringify(answer), { headers: response.headers });
    }`;
    return this.intercept(command, handler);
  }

  /** Waits for the target, and clicks it once. */
  async click(text: string, css = "button"): Promise<void> {
    const target = await this.find(css, text);
    await this.script(WATCH_AIM, target);
    await target.click();
    // The click may have closed the window.
    const hit = await this.script<string | null>("aim.done.abort(); return aim.hit").catch(() => null);
    assert.equal(hit, null, `${css} "${text}" moved away, and the click hit ${hit ?? ""}`);
  }

  /** Types over whatever the field holds. */
  async fill(css: string, text: string): Promise<void> {
    const field = await this.find(css);
    await this.script("arguments[0].focus(); arguments[0].select()", field);
    await field.sendKeys(text || Key.BACK_SPACE);
  }

  async press(...keys: string[]): Promise<void> {
    await this.driver
      .actions()
      .sendKeys(...keys)
      .perform();
  }

  /** Such as "Ctrl+Enter". */
  async chord(chord: string): Promise<void> {
    const keys = keysOf(chord);
    const down = keys.reduce((actions, key) => actions.keyDown(key), this.driver.actions());
    await keys.reduceRight((actions, key) => actions.keyUp(key), down).perform();
    this.strokes++;
  }

  /** Presses each command's usual key. */
  async command(...commands: Command[]): Promise<void> {
    for (const command of commands) await this.chord(chordFor(command));
  }

  async holding<T>(command: Command, work: () => Promise<T>): Promise<T> {
    const keys = keysOf(chordFor(command));
    await keys.reduce((actions, key) => actions.keyDown(key), this.driver.actions()).perform();
    return work().finally(() =>
      keys.reduceRight((actions, key) => actions.keyUp(key), this.driver.actions()).perform(),
    );
  }

  /** Lets the time run out in which signatures can be taken back, and waits until they are made. */
  async outwaitSignatures(): Promise<void> {
    await this.find(".waiting-signature");
    await this.script("notices.length = 0; [...waits].forEach(([id, action]) => (waits.delete(id), action()))");
    await this.announces("Signed");
  }

  /** Waits until the tooltip of the first match contains this text. */
  hints(css: string, expected: string, text = ""): Promise<void> {
    return eventually(async () => {
      const title = (await (await this.find(css, text)).getAttribute("title")) ?? "";
      assert.ok(title.includes(expected), `${css} hints "${title}", not "${expected}"`);
    });
  }

  async resize(width: number, height: number): Promise<void> {
    await this.driver.manage().window().setRect({ width, height });
    await eventually(async () => assert.equal(await this.script("return innerWidth"), width));
  }

  /** WebKitWebDriver releases only the left button, so a drag with another must be a window's last. */
  async drag(from: Point, to: Point, button = Button.LEFT): Promise<void> {
    const at = ([x, y]: Point) => ({ x: Math.round(x), y: Math.round(y), duration: 0 });
    await this.driver.actions().move(at(from)).press(button).move(at(to)).release(button).perform();
  }

  /** Opens the patient's newest unread study, or else the first that is listed, and waits for its images. */
  async openPatient(id: string, { filmsApart = false } = {}): Promise<void> {
    await this.command("search");
    const searchFor = (text: string) =>
      this.script(
        `const search = document.querySelector(".search input");
        search.setRangeText(arguments[0], 0, search.value.length);
        search.dispatchEvent(new Event("input", { bubbles: true }));`,
        text,
      );
    // A search that finds nothing first, so that the rows are known to be this one's.
    await searchFor("~");
    await this.find(".worklist .nothing");
    await searchFor(id);
    await this.find(".worklist li");
    await this
      .script(`let row = document.querySelector(".worklist li:has([data-status=unread])") ?? document.querySelector(".worklist li");
      while (row.nextElementSibling?.dataset.follows === "true") row = row.nextElementSibling;
      row.querySelector("button").click();`);
    await searchFor("");
    await this.shows(".patient header", id);
    await this.press(Key.ESCAPE);
    if (!filmsApart) await this.imagesShown();
  }

  async imagesShown(): Promise<void> {
    await this.shows(".panes:not(:has(.centred, .stage:empty))", /current/i);
  }

  drop(...paths: string[]): Promise<void> {
    return this.deliver("tauri://drag-drop", { paths, position: { x: 0, y: 0 } });
  }

  /** WebDriver reaches neither a file manager nor the title bar, so this delivers the event that Tauri would send. */
  async deliver(event: string, payload: unknown): Promise<void> {
    const body = `const [event, payload] = arguments;
      const listeners = window.__internal_unstable_listeners_object_id__[event];
      const [id] = Object.getOwnPropertyNames(listeners);
      const { handlerId } = listeners[id];
      setTimeout(() => window.__TAURI_INTERNALS__.runCallback(handlerId, { event, id, payload }));`;
    await eventually(() => this.script(body, event, payload));
  }
}
