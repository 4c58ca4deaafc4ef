import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { ModelRole, TrainingData, TrainingRequest, TrainingRun } from "../api/types";
import { Form, Segments } from "../common/Form";
import { count } from "../common/format";
import { Note, Problem } from "../common/Note";
import { attempt } from "../room";
import { Curve } from "./Curve";
import { useTrainingRun } from "./useTrainingRun";

const LABELS = { report: "Wording", sight: "Seeing", change: "Change" };
/** What each kind of run learns from, what it changes, and its score on the validation patients. */
const LESSONS = {
  report: {
    noun: "final report",
    effect: "It learns how your reports are worded, and states the same findings as before.",
    score: "Phrases shared with unseen reports",
  },
  sight: {
    noun: "read film",
    effect: "It learns to see findings as your readers do, and how common each is here.",
    score: "Findings told apart on unseen films",
  },
  change: {
    noun: "change",
    effect: "It learns to judge change as your readers do.",
    score: "Verdicts right on unseen pairs",
  },
};

function lessonOf(role: ModelRole) {
  return LESSONS[role === "caption" ? "change" : role];
}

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
  const [request, setRequest] = useState<TrainingRequest & { role: keyof typeof LABELS }>({
    role: "report",
    steps: null,
    include_accepted: false,
  });
  const { role, steps, include_accepted: accepted } = request;
  const data = useAnswer("training_data", { role, accepted });
  const start = useMutation({ mutationFn: () => call("start_training", { request }) });
  return (
    <Form onSubmit={() => start.mutate()}>
      <div className="actions">
        <Segments
          aria-label="What to learn"
          value={role}
          options={LABELS}
          onChange={(role) => setRequest({ ...request, role })}
        />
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
      {data.data && <Material data={data.data} role={role} />}
      <Problem error={start.error ?? data.error} />
    </Form>
  );
}

function Material({ data, role }: { data: TrainingData; role: ModelRole }) {
  const { noun, effect } = lessonOf(role);
  const [train, validation, test] = data.patients;
  const leftOut = data.left_out.map(([reason, reports]) => `${count(reports, "report")} ${reason}`);
  return (
    <>
      {data.shortfall ? (
        <Note kind="info">{data.shortfall}</Note>
      ) : (
        <p className="footnote">
          The model in use learns from {count(data.examples, noun)} of {data.synthetic ? "phantoms" : "patients"}:{" "}
          {train} to train on, {validation} to validate on and {test} held out. {effect}
          {role !== "sight" && " The new model may contain patient text."}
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
        <Curve title="Error while learning" points={losses} />
        <Curve title={lessonOf(role).score} points={validation} />
      </div>
    </>
  );
}
