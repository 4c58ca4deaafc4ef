import { useState } from "react";
import { useAnswer } from "../api/queries";
import type { Hanging } from "../api/types";
import type { Withheld } from "../common/ModelState";
import { useShortcut } from "../keys/keyboard";
import { useSignatures } from "../signatures";

/** The models read the prior's report, so they wait the moment that it takes Rust to hear of its signature. */
export function useModelsWithheld({ earlier }: Hanging): Withheld | undefined {
  const wish = useAnswer("habits", undefined).data?.models;
  const [asked, setAsked] = useState(false);
  const ask = () => setAsked(true);
  useShortcut("showModels", ask);
  const priorIsSigning = useSignatures(({ waiting }) =>
    waiting.some((each) => !each.isHeld && earlier.includes(each.study)),
  );
  if (wish === "off" || (wish === "on_request" && !asked)) return { reason: wish, ask };
  return priorIsSigning ? { reason: "prior_signing", ask } : undefined;
}
