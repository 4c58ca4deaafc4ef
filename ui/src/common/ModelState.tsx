import type { UseQueryResult } from "@tanstack/react-query";
import { useActivity } from "../activity";
import { failedWith } from "../api/commands";
import type { Warning } from "../api/types";
import { KeyHint } from "../keys/KeyHint";
import { useRoom } from "../room";
import { percent } from "./format";
import { Link } from "./Link";
import { Note, Problem } from "./Note";

/** Why nothing of the models is on screen. */
export interface Withheld {
  reason: "off" | "on_request" | "prior_signing";
  ask: () => void;
}

interface Props {
  query: UseQueryResult<{ warnings: Warning[] }>;
  withheld: Withheld | undefined;
  /** Warnings that already stand elsewhere in the window. */
  said?: Warning[];
  doing: string;
  forceLabel: string;
  onForce: () => void;
}

/** What there is to say about a model's work besides its result: progress, warnings, or why there is none. */
export function ModelState({ query, withheld, said = [], doing, forceLabel, onForce }: Props) {
  const { data, error, isFetching, refetch } = query;
  const download = useActivity((activity) => activity.download);
  if (withheld?.reason === "prior_signing") return <Note kind="busy">{doing}</Note>;
  if (withheld) {
    return (
      <Note kind="info">
        <Link onClick={withheld.ask}>
          Show what the models say <KeyHint of="showModels" />
        </Link>
      </Note>
    );
  }
  if (data && !error) {
    // The patient bar has the identity conflict, with its remedy.
    const messages = data.warnings
      .filter(({ kind, message }) => kind !== "identity_conflict" && !said.some((each) => each.message === message))
      .map(({ message }) => message);
    return messages.length > 0 && <Note kind="warning">{messages.join(" ")}</Note>;
  }
  if (!error || isFetching) {
    return (
      <Note kind="busy">
        {download ? `Downloading model weights: ${percent(download.done / download.total)}` : doing}
      </Note>
    );
  }
  if (failedWith(error, "refused")) {
    return (
      <Note kind="warning">
        {error.message} <Link onClick={onForce}>{forceLabel}</Link>
      </Note>
    );
  }
  const retry = <Link onClick={() => void refetch()}>Try again</Link>;
  if (!failedWith(error, "model_unavailable")) return <Problem error={error}>{retry}</Problem>;
  return (
    <Note kind="error">
      The model could not be loaded. You can view and report without it. {retry} ·{" "}
      <Link onClick={() => useRoom.setState({ settingsTab: "Models" })}>Choose a model</Link>
      <details>
        <summary>Cause and remedy</summary>
        {error.message}
      </details>
    </Note>
  );
}
