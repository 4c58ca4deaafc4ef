import { useMutation } from "@tanstack/react-query";
import { open } from "@tauri-apps/plugin-dialog";
import { FolderOpen, Scale, Trash2 } from "lucide-react";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { DraftUptake, Model } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { count, percent } from "../common/format";
import { IconButton } from "../common/IconButton";
import { modelName } from "../common/names";
import { Problem } from "../common/Note";
import { Table } from "../common/Table";
import { comparisonOf, Rivals } from "../learning/Rivals";
import { Training } from "../learning/Training";
import { useTrainingRun } from "../learning/useTrainingRun";
import { shortcomingOf, WorseModel } from "../learning/WorseModel";
import { ModelLink } from "./ModelCard";
import { ModelOffers } from "./ModelOffers";

const ROLES = {
  sight: "Reads single films",
  report: "Drafts reports",
  change: "Judges change",
  caption: "Captions change",
};

async function addModel() {
  const folder = await open({ title: "Model folder", directory: true });
  if (folder) await call("add_model", { source: folder });
}

function origin(model: Model): string {
  if (model.starter) return "Starter";
  if (model.published) return "Published";
  return comparisonOf(model) ? "Fine-tuned" : "Added";
}

function Kept({ uptake }: { uptake: DraftUptake | undefined }) {
  if (!uptake?.sentences) return null;
  const { kept, sentences, drafts } = uptake;
  return (
    <span
      className="kept"
      title={`${kept} of its ${count(sentences, "sentence")} stand unchanged in the final reports`}
    >
      {percent(kept / sentences)} <small>of {count(drafts, "draft")}</small>
    </span>
  );
}

export function Models() {
  const models = useAnswer("models", undefined);
  const uptakes = useAnswer("draft_uptake", undefined).data;
  const trained = useTrainingRun()?.model;
  // A choice lapses with the next run, whose model is then the one to show.
  const [choice, setChoice] = useState<{ name: string; after: string | undefined }>();
  const wanted = choice && choice.after === trained ? choice.name : trained;
  const compared = models.data?.find(({ name }) => name === wanted);
  const { mutate, error } = useMutation({ mutationFn: (action: () => Promise<unknown>) => action() });
  const [doubted, setDoubted] = useState<Model>();
  function switchTo(name: string) {
    setDoubted(undefined);
    mutate(() => call("use_model", { name }));
  }
  function askFor(name: string) {
    const model = models.data?.find((each) => each.name === name);
    if (shortcomingOf(model)) setDoubted(model);
    else switchTo(name);
  }
  return (
    <>
      <DialogBody>
        <Table columns={["Model", "Task", "Origin", "Readers kept", "Use"]}>
          {models.data?.map((model) => {
            const { name, role, starter, in_use } = model;
            return (
              <tr key={name}>
                <td>
                  <ModelLink name={name} />
                </td>
                <td>{ROLES[role]}</td>
                <td>{origin(model)}</td>
                <td>
                  <Kept uptake={uptakes?.find((uptake) => uptake.model === name)} />
                </td>
                <td>
                  <div className="actions">
                    {in_use ? (
                      "In use"
                    ) : (
                      <button aria-label={`Use ${modelName(name)}`} onClick={() => askFor(name)}>
                        Use
                      </button>
                    )}
                    {comparisonOf(model) && (
                      <IconButton
                        icon={Scale}
                        label={`Compare ${modelName(name)} with its former model`}
                        onClick={() => setChoice({ name, after: trained })}
                      />
                    )}
                    {!starter && (
                      <IconButton
                        icon={Trash2}
                        label={`Remove ${modelName(name)}`}
                        onClick={() => mutate(() => call("remove_model", { name }))}
                      />
                    )}
                  </div>
                </td>
              </tr>
            );
          })}
        </Table>
        {doubted && (
          <WorseModel model={doubted} onUse={() => switchTo(doubted.name)} onKeep={() => setDoubted(undefined)} />
        )}
        <Problem error={error ?? models.error} />
        <ModelOffers />
        <Training />
        {compared && <Rivals model={compared} onUse={askFor} />}
      </DialogBody>
      <footer>
        <button onClick={() => mutate(addModel)}>
          <FolderOpen /> Add a model folder
        </button>
      </footer>
    </>
  );
}
