import { GraduationCap } from "lucide-react";
import { useModel } from "../common/scores";
import { useRoom } from "../room";
import { useTrainingRun } from "./useTrainingRun";

/** For the status bar: leads back to a run that goes on, has failed, or has made a model that is not in use. */
export function TrainingStatus() {
  const run = useTrainingRun();
  const unused = useModel(run?.model)?.in_use === false;
  const texts = { running: "Training", finished: unused && "New model", failed: "Training failed", cancelled: false };
  const text = run && texts[run.state.type];
  if (!text) return null;
  return (
    <button className="link training-status" onClick={() => useRoom.setState({ settingsTab: "Models" })}>
      <GraduationCap /> {text}
    </button>
  );
}
