/** How the prior's words, measurements and templates enter the reader's text. */

import type {
  CarriedOutcome,
  Draft,
  DraftSentence,
  ImageId,
  Measurement,
  ReportContent,
  ReportText,
  Section,
  StandingItem,
  StudyId,
  Template,
} from "../api/types";
import { PROMPT, RUNS_ON } from "../api/types";
import { promptIn } from "../keys/caret";

export const SECTIONS: Section[] = ["findings", "impression"];

export interface Place {
  section: Section;
  start: number;
  end: number;
}

/** The first `[prompt]` that is still to be answered. */
export function nextPrompt(text: ReportText): Place | undefined {
  return SECTIONS.flatMap((section) => {
    const prompt = promptIn(text[section]);
    return prompt ? { section, ...prompt } : [];
  })[0];
}

export function withText(content: ReportContent, part: Partial<ReportText>): ReportContent {
  return { ...content, text: { ...content.text, ...part } };
}

export function withPromptAnswered(content: ReportContent, answer: string): ReportContent {
  const prompt = nextPrompt(content.text);
  if (!prompt) return content;
  const text = content.text[prompt.section];
  return withText(content, { [prompt.section]: text.slice(0, prompt.start) + answer + text.slice(prompt.end) });
}

export function withSentence(text: string, sentence: string): string {
  if (text === "" || text.endsWith("\n")) return text + sentence;
  return text.trimEnd() + (RUNS_ON.test(text) ? " " : "\n") + sentence;
}

export interface Pending extends DraftSentence {
  index: number;
}

export function pendingOf(draft: Draft | undefined, { reviews }: ReportContent): Pending[] {
  return (draft?.sentences ?? [])
    .map((sentence, index) => ({ ...sentence, index }))
    .filter(({ index }) => !reviews.some((review) => review.draft === draft?.id && review.sentence === index));
}

/** A section that is still as some template left it is replaced; one the reader has written in is added to. */
export function withTemplate(content: ReportContent, template: Template, all: Template[]): ReportContent {
  return SECTIONS.reduce((result, section) => {
    const text = content.text[section];
    const kept = all.some((each) => each[section] === text) ? "" : text;
    return withText(result, { [section]: [kept, template[section]].filter(Boolean).join("\n") });
  }, content);
}

/** A template's line whose heading begins so, with its prompt or with what has been written in it. */
function lineOf(heading: string): RegExp {
  return new RegExp(String.raw`^(${heading}[\w ]*: *)(\[[^\]\n]*\]\.?|.*)`, "im");
}

/** In the first of these lines that the text has, and else at its end. */
function withSentenceUnder(headings: string[], text: string, sentence: string): string {
  const inLine = (_: string, heading: string, answer: string) =>
    `${heading.trimEnd()} ${PROMPT.test(answer) || /^(none\.?)?$/i.test(answer) ? "" : `${answer} `}${sentence}`;
  const line = headings.map(lineOf).find((line) => line.test(text));
  return line ? text.replace(line, inLine) : withSentence(text, sentence);
}

export function withCarried(
  content: ReportContent,
  prior: StudyId,
  item: StandingItem,
  outcome: CarriedOutcome,
): ReportContent {
  const sentence = { unchanged: item.unchanged, gone: item.gone, edited: item.restated }[outcome];
  const findings = withSentenceUnder(item.headings, content.text.findings, sentence);
  return withText({ ...content, carried: [...content.carried, { prior, words: item.words, outcome }] }, { findings });
}

export function withMeasurement(
  content: ReportContent,
  image: ImageId,
  { uid, sentence, reading, headings }: Measurement,
): ReportContent {
  const others = content.quoted.filter((each) => each.uid !== uid || each.image !== image);
  const quoted = [...others, { image, uid, sentence, reading }];
  const findings = content.text.findings;
  return withText(
    { ...content, quoted },
    { findings: findings.includes(sentence) ? findings : withSentenceUnder(headings, findings, sentence) },
  );
}

/**
 * Brings the sentences that quote `image`'s measurements in line with the drawings. One that the reader has reworded is
 * left alone, for the checks to point out. Returns the same content when there is nothing to do.
 */
export function withDrawingsFollowed(content: ReportContent, image: ImageId, drawn: Measurement[]): ReportContent {
  return content.quoted.reduce((result, quote) => {
    const now = drawn.find(({ uid }) => uid === quote.uid);
    const sections = SECTIONS.filter((section) => result.text[section].includes(quote.sentence));
    if (quote.image !== image || now?.sentence === quote.sentence || sections.length === 0) return result;
    const followed = now ? [{ ...quote, sentence: now.sentence, reading: now.reading }] : [];
    const quoted = result.quoted.flatMap((each) => (each === quote ? followed : each));
    const rewrite = (section: Section) => result.text[section].split(quote.sentence).join(now?.sentence ?? "");
    return withText({ ...result, quoted }, Object.fromEntries(sections.map((section) => [section, rewrite(section)])));
  }, content);
}
