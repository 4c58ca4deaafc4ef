/** What a reader sees in place of the names that the command line, the JSON and the model folders use. */

import { day } from "./format";

const METHODS: Record<string, string> = { sight: "findings", hergen: "report", protrans: "change" };

/** A model that the user has named keeps that name. */
export function modelName(name: string): string {
  if (name === "cxrmate") return "CXRMate";
  const [, method = "", date, number] =
    /^(sight|hergen|protrans)-(?:starter|(\d{4}-\d\d-\d\d)(?:-(\d+))?)$/.exec(name) ?? [];
  if (!method) return name;
  if (!date) return `Built-in ${METHODS[method]} model`;
  return `Tuned ${METHODS[method]} model, ${day(date)}${number ? ` (${number})` : ""}`;
}

const DATA_SETS = new Map([
  ["nih-series", "NIH follow-up films"],
  ["nih-longitudinal", "NIH films with boxed findings"],
  ["nih-outlined", "NIH films outlined by radiologists"],
  ["nih-five-readers", "NIH films read by five radiologists"],
  ["anatomy", "films with outlined anatomy"],
  ["phantoms", "synthetic films"],
  ["archive", "films of a site’s own archive"],
]);

/** Worded to stand inside a sentence. A set that the user has named keeps that name. */
export function dataSetName(name: string): string {
  return DATA_SETS.get(name) ?? name;
}

export function findingName(key: string): string {
  return key.replaceAll("_", " ");
}

/** The scores that a reader is shown, the most telling first. The whole card has the others. */
export const SCORE_NAMES = new Map([
  ["plan_macro_f1", "Findings reported rightly (F1)"],
  ["finding_macro_f1", "Findings reported rightly (F1)"],
  ["plan_precision", "Stated findings that are there"],
  ["macro_auc", "Films with a finding told from those without (AUC)"],
  ["alarms_on_normal", "Normal films with a finding stated"],
  ["denied_when_present", "Findings denied although they are there"],
  ["ratio_error", "Error of the cardiothoracic ratio"],
  ["lung_dice", "Overlap with the true outline of the lungs"],
  ["heart_dice", "Overlap with the true outline of the heart"],
  ["changes_stated", "Real changes that are stated"],
  ["stated_right", "Stated changes with the right direction"],
  ["false_changes", "Pairs of normal films with a change stated"],
  ["macro_accuracy", "Verdicts right, each class counting alike"],
  ["direction", "Improved told from worsened"],
  ["comparison_accuracy", "Changes worded as in the reference report"],
  ["bleu_4", "Phrases shared with the reference report"],
  ["rouge_l", "Wording shared with the reference report"],
]);
