import { createStore } from "zustand";
import { call } from "../api/commands";
import type { DraftId, Report, ReportContent, Review, StudyId } from "../api/types";
import { attempt } from "../room";
import { withText } from "./text";

const AUTOSAVE_MS = 400;
/** Keystrokes closer together than this are undone together. */
const TYPING_PAUSE_MS = 1000;

interface State {
  /** Null until the report has been read. */
  content: ReportContent | null;
  /** The reader has changed something that is not in the archive yet. */
  unsaved: boolean;
  error: Error | null;
  past: ReportContent[];
  future: ReportContent[];
}

/** One report's text, with undo and autosave. It outlives its panel until all is saved. */
export class Editor {
  readonly store = createStore<State>(() => ({ content: null, unsaved: false, error: null, past: [], future: [] }));
  revision = 0;
  private stored: ReportContent | null = null;
  private saving = Promise.resolve();
  private timer?: number;
  private lastTyped = 0;
  /** Comparison sections that were written for the reader, and so may be rewritten. */
  private readonly automatic = new Set<string>();

  constructor(readonly study: StudyId) {}

  /** Takes up the archive's text, when it is newer and would overwrite nothing. */
  receive(report: Report): void {
    const { content, unsaved } = this.store.getState();
    if (content === null || (report.revision > this.revision && !unsaved)) this.replaceWith(report);
  }

  private replaceWith({ content, revision }: Report): void {
    this.revision = revision;
    this.stored = content;
    if (revision === 0) this.automatic.add(content.text.comparison);
    this.store.setState({ content, unsaved: false, error: null, past: [], future: [] });
  }

  edit(change: (content: ReportContent) => ReportContent, { typed = false } = {}): void {
    const { content, past } = this.store.getState();
    if (!content) return;
    const continued = typed && Date.now() - this.lastTyped < TYPING_PAUSE_MS;
    this.changed({ content: change(content), past: continued ? past : [...past, content], future: [] });
    if (typed) this.lastTyped = Date.now();
  }

  /** Rust places a draft's sentences. Its answer is for the text that it was sent, and so never replaces a newer one. */
  async review(draft: DraftId, review: Review): Promise<void> {
    const { content } = this.store.getState();
    if (!content) return;
    const reviewed = await call("review_draft", { draft, review, content });
    if (this.store.getState().content === content) this.edit(() => reviewed);
    else await this.review(draft, review);
  }

  /** A change that follows from something else, and so is no step of its own to undo. */
  amend(content: ReportContent): void {
    this.changed({ content });
  }

  undo(): void {
    const { content, past, future } = this.store.getState();
    const previous = past.at(-1);
    if (content && previous) this.changed({ content: previous, past: past.slice(0, -1), future: [content, ...future] });
  }

  redo(): void {
    const { content, past, future } = this.store.getState();
    const [next, ...rest] = future;
    if (content && next) this.changed({ content: next, past: [...past, content], future: rest });
  }

  /** Keeps Comparison in step with the prior on screen. It saves nothing, or merely looking would begin a report. */
  followComparison(comparison: string): void {
    const { content } = this.store.getState();
    this.automatic.add(comparison);
    if (content && content.text.comparison !== comparison && this.automatic.has(content.text.comparison)) {
      this.store.setState({ content: withText(content, { comparison }) });
    }
  }

  /** Resolves when the archive holds what is on screen. */
  save(): Promise<void> {
    const write = () => this.write();
    this.saving = this.saving.then(write, write);
    return this.saving;
  }

  /** Saves even an untouched template, so that there is a text to sign. */
  begin(): Promise<void> {
    if (this.revision === 0) this.stored = null;
    return this.save();
  }

  /** Settles a conflict in favour of the text on screen. */
  async overwrite(): Promise<void> {
    this.revision = (await call("report", { study: this.study })).revision;
    await this.save();
  }

  /** Settles it in favour of the archive's text. */
  async revert(): Promise<void> {
    this.stopTimer();
    this.replaceWith(await call("report", { study: this.study }));
  }

  private changed(state: Partial<State>): void {
    this.lastTyped = 0;
    this.store.setState({ ...state, unsaved: true });
    // Not reset by further typing, so that continuous dictation is saved too.
    this.timer ??= window.setTimeout(() => attempt(this.save()), AUTOSAVE_MS);
  }

  private stopTimer(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private async write(): Promise<void> {
    this.stopTimer();
    const { content } = this.store.getState();
    if (content && content !== this.stored) {
      try {
        this.revision = await call("save_report", { study: this.study, revision: this.revision, content });
      } catch (error) {
        this.store.setState({ error: error as Error });
        throw error;
      }
      this.stored = content;
    }
    // A timer means that the reader typed on meanwhile.
    this.store.setState({ unsaved: this.timer !== undefined, error: null });
  }
}

const editors = new Map<StudyId, Editor>();

function unsavedEditors(): Editor[] {
  return [...editors.values()].filter(({ store }) => store.getState().unsaved);
}

/** The study's editor: the same one as before, if that still holds unsaved text. */
export function openEditor(study: StudyId): Editor {
  const kept = unsavedEditors();
  const editor = kept.find((each) => each.study === study) ?? new Editor(study);
  editors.clear();
  for (const each of [...kept, editor]) editors.set(each.study, each);
  return editor;
}

export async function saveAll(): Promise<void> {
  await Promise.all(unsavedEditors().map((editor) => editor.save()));
}

export function discardEditors(studies: StudyId[]): void {
  for (const study of studies) editors.delete(study);
}
