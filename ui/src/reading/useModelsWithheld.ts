import { useState } from "react";
import { useAnswer } from "../api/queries";
import type { Hanging } from "../api/types";
import type { Withheld } from "../common/ModelState";
import { useShortcut } from "../keys/keyboard";
import { useIsSigning } from "../signatures";

/** The models read the prior's signed report, so they wait for a signature that is on its way. */
export function useModelsWithheld({ earlier }: Hanging): Withheld | undefined {
  const wish = useAnswer("habits", undefined).data?.models;
  const [asked, setAsked] = useState(false);
  const ask = () => setAsked(true);
  useShortcut("showModels", ask);
  const priorIsSigning = useIsSigning(...earlier);
  if (wish === "off" || (wish === "on_request" && !asked)) return { reason: wish, ask };
  return priorIsSigning ? { reason: "prior_signing", ask } : undefined;
}
