import { useQuery } from "@tanstack/react-query";
import { call } from "../api/commands";
import type { TrainingRun } from "../api/types";

const POLL_MS = 500;

/** The run that was started last, kept fresh while it goes on. */
export function useTrainingRun(): TrainingRun | null | undefined {
  return useQuery({
    queryKey: ["training_run"],
    queryFn: () => call("training_run", undefined),
    refetchInterval: ({ state }) => state.data?.state.type === "running" && POLL_MS,
  }).data;
}
