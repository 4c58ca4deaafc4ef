import { Sparkles } from "lucide-react";
import Markdown from "markdown-to-jsx/react";
import type { ReactNode } from "react";
import type { Evaluation, Model } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { capitalised, percent } from "../common/format";
import { dataSetName, findingName, modelName } from "../common/names";
import { isHeldOut, range, readersScores, useModel } from "../common/scores";
import { Table } from "../common/Table";
import { useRoom } from "../room";

/** Marks model output, and leads to the model's card. */
export function ModelLink({ name }: { name: string }) {
  return (
    <button
      className="link model"
      title="The model’s card and measured scores"
      onClick={() => useRoom.setState({ modelCard: name })}
    >
      <Sparkles /> <span>{modelName(name)}</span>
    </button>
  );
}

/** A card comes with a model folder from anywhere: its HTML stays text, and its links and pictures lead nowhere. */
const INERT = {
  disableParsingRawHTML: true,
  overrides: { a: ({ children }: { children?: ReactNode }) => <>{children}</>, img: () => null },
};

/** A paragraph that quotes a command or a score's key speaks to those who train models. */
const FOR_TRAINERS = /`(app |\w+_\w*`)/;

/** The card's own words in plain names, without its title, its recipe and its tables of every score. */
function readersText({ card, findings, evaluations }: Model): { lead: string; rest: string } {
  const leftOut = evaluations.length > 0 ? /^## (How well it does|Scores|Recipe)\n/ : /^## Recipe\n/;
  const plain = (section: string) =>
    section
      .split("\n\n")
      .filter((paragraph) => !FOR_TRAINERS.test(paragraph))
      .join("\n\n")
      .replace(/`([\w-]+)`/g, (quoted, name: string) => (dataSetName(name) === name ? quoted : dataSetName(name)))
      .replace(/(?<=^\| )[\w-]+(?= \|)/gm, (name) => capitalised(dataSetName(name)))
      .replaceAll("sight model", "findings model")
      .replace(/\w+_\w+/g, (word) => (findings.includes(word) ? findingName(word) : word));
  const [lead = "", ...sections] = card.replace(/^# .*/, "").split(/^(?=## )/m);
  const kept = sections.filter((section) => !leftOut.test(section));
  return { lead: plain(lead), rest: kept.map(plain).join("\n\n") };
}

export function ModelCard() {
  const model = useModel(useRoom((room) => room.modelCard));
  if (!model) return null;
  const { lead, rest } = readersText(model);
  return (
    <Dialog title="Model card" wide onClose={() => useRoom.setState({ modelCard: null })}>
      <DialogBody>
        <article className="card">
          <h1>{modelName(model.name)}</h1>
          <Markdown options={INERT}>{lead}</Markdown>
          {model.evaluations.filter(isHeldOut).map((evaluation) => (
            <Scores key={evaluation.data} evaluation={evaluation} />
          ))}
          <Markdown options={INERT}>{rest}</Markdown>
          <details>
            <summary>The whole card, for those who train models</summary>
            <p>
              The command line calls this model <code>{model.name}</code>.
            </p>
            <Markdown options={INERT}>{model.card}</Markdown>
          </details>
        </article>
      </DialogBody>
    </Dialog>
  );
}

function Scores({ evaluation }: { evaluation: Evaluation }) {
  const rows = readersScores(evaluation);
  if (rows.length === 0) return null;
  return (
    <section className="scores">
      <h2>Tested on {dataSetName(evaluation.data)}</h2>
      <Table columns={["Score", "Result (95% interval)", "Blind guess", "Cases"]}>
        {rows.map(({ title, score }) => (
          <tr key={score.name}>
            <td>{title}</td>
            <td className="unbroken">
              {percent(score.value)} <small>{range(score)}</small>
            </td>
            <td>{percent(score.baseline)}</td>
            <td>{score.count.toLocaleString("en")}</td>
          </tr>
        ))}
      </Table>
    </section>
  );
}
