import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/commands";
import { refresh, useAnswer } from "../api/queries";
import type { TrainingData, TrainingRequest, TrainingRun } from "../api/types";
import { count } from "../common/format";
import { Note, Problem } from "../common/Note";
import { attempt } from "../room";
import { Curve } from "./Curve";
import { useTrainingRun } from "./useTrainingRun";

export function Training() {
  const run = useTrainingRun();
  return (
    <section className="training" aria-label="Training">
      <h3>Learn from this archive</h3>
      {run?.state.type !== "running" && <Start />}
      {run && <Run run={run} />}
    </section>
  );
}

function Start() {
  const [request, setRequest] = useState<TrainingRequest>({ role: "report", steps: null, include_accepted: false });
  const { role, steps, include_accepted: accepted } = request;
  const data = useAnswer("training_data", { role, accepted });
  const start = useMutation({
    mutationFn: () => call("start_training", { request }),
    onSuccess: () => refresh("training_run"),
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        start.mutate();
      }}
    >
      <div className="actions">
        <div className="segments" role="group" aria-label="What to learn">
          {(["report", "change"] as const).map((each) => (
            <button
              key={each}
              type="button"
              aria-pressed={each === role}
              onClick={() => setRequest({ ...request, role: each })}
            >
              {each === "report" ? "Reports" : "Verdicts"}
            </button>
          ))}
        </div>
        <label className="check spacer" title="Such a report is a model’s own text, and would only confirm its habits">
          <input
            type="checkbox"
            checked={accepted}
            onChange={({ target }) => setRequest({ ...request, include_accepted: target.checked })}
          />
          Also from drafts that were accepted whole
        </label>
        <label className="check">
          Steps
          <input
            type="number"
            min={1}
            max={100_000}
            placeholder="usual"
            value={steps ?? ""}
            onChange={({ target }) => setRequest({ ...request, steps: target.value ? target.valueAsNumber : null })}
          />
        </label>
        <button className="primary" disabled={data.data?.shortfall !== null || start.isPending}>
          Start training
        </button>
      </div>
      {data.data && <Material data={data.data} noun={role === "report" ? "final report" : "change"} />}
      <Problem error={start.error ?? data.error} />
    </form>
  );
}

function Material({ data, noun }: { data: TrainingData; noun: string }) {
  const [train, validation, test] = data.patients;
  const leftOut = data.left_out.map(([reason, reports]) => `${count(reports, "report")} ${reason}`);
  return (
    <>
      {data.shortfall ? (
        <Note kind="info">{data.shortfall}</Note>
      ) : (
        <p className="footnote">
          The model in use learns from {count(data.examples, noun)} of {data.synthetic ? "phantoms" : "patients"}:{" "}
          {train} to train on, {validation} to validate on and {test} held out. The new model may contain patient text.
        </p>
      )}
      {leftOut.length > 0 && <p className="footnote">Left out: {leftOut.join("; ")}.</p>}
    </>
  );
}

function Run({ run: { state, role, losses, validation } }: { run: TrainingRun }) {
  if (state.type === "cancelled") return <Note kind="info">Training was cancelled, and nothing of it is kept.</Note>;
  if (state.type === "failed") return <Note kind="error">{state.message}</Note>;
  return (
    <>
      {state.type === "running" && (
        <div className="actions">
          <label className="spacer">
            <span>
              {state.task.replace(/^site\b/, "Learning")}
              {state.total > 0 && `: ${state.done.toLocaleString("en")} of ${state.total.toLocaleString("en")}`}. You
              can close this and go on reading.
            </span>
            <progress value={state.done} max={state.total || 1} />
          </label>
          <button onClick={() => attempt(call("cancel_training", undefined))}>Cancel training</button>
        </div>
      )}
      <div className="fields">
        <Curve title="Training loss" points={losses} />
        <Curve title={`Validation ${role === "report" ? "BLEU-4" : "accuracy"}`} points={validation} />
      </div>
    </>
  );
}
