import { getCurrentWindow } from "@tauri-apps/api/window";
import { useEffect, useState } from "react";
import { Confirm } from "../common/Confirm";
import { Problem } from "../common/Note";
import { attempt } from "../room";
import { signAllNow } from "../signatures";
import { hasTypedAddendum, saveAddenda } from "./addendum";
import { saveAll } from "./editor";

type Objection = Error | "unsigned addendum";

async function finishWork(): Promise<Objection | undefined> {
  try {
    await signAllNow();
    await Promise.all([saveAll(), saveAddenda()]);
  } catch (error) {
    return error as Error;
  }
  return hasTypedAddendum() ? "unsigned addendum" : undefined;
}

/** Holds the window open until the last keystroke is saved, and the last signature made. */
export function CloseGuard() {
  const [objection, setObjection] = useState<Objection>();
  useEffect(() => {
    const listening = getCurrentWindow().onCloseRequested(async (event) => {
      const found = await finishWork();
      if (found) event.preventDefault();
      setObjection(found);
    });
    return () => attempt(listening.then((stop) => stop()));
  }, []);
  if (!objection) return null;
  const choices = { action: () => getCurrentWindow().destroy(), onClose: () => setObjection(undefined) };
  return objection instanceof Error ? (
    <Confirm title="A report is not saved or not signed" verb="Close all the same" {...choices}>
      <Problem error={objection} />
    </Confirm>
  ) : (
    <Confirm title="An addendum is not signed" verb="Close anyway" {...choices}>
      <p>It is saved with its study, but is no part of the report until you sign it.</p>
    </Confirm>
  );
}
