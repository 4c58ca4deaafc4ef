import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Check, Stage } from "../api/types";
import { patientName, studyMoment } from "../common/format";
import { askAhead, followingStudy, forgetAhead } from "../reading/askAhead";
import { attempt, openStudy, useRoom, warn } from "../room";
import { hold, release, signSoon } from "../signatures";
import type { Hung } from "../useHung";
import { shownImages } from "../viewer/tools";
import type { Editor } from "./editor";

const MOVED = "The text or the study changed during the checks, so nothing was signed. Sign again.";

export function subjectOf({ hanging, current }: Hung): string {
  return `${patientName(hanging.patient)}, ${studyMoment(current.entry.study)}`;
}

interface Wish {
  stage: Stage;
  /** The warnings that the reader has seen. Null only looks at the checks again. */
  despite: Check[] | null;
}

/** Signs at once and opens the next study, unless the checks have something to ask. */
export function useSigning(hung: Hung, editor: Editor) {
  const { study } = editor;
  const isTrainee = useAnswer("staff", undefined).data?.is_trainee ?? false;
  const [asking, setAsking] = useState<{ stage: Stage; found: Check[] }>();
  const { mutateAsync, isPending } = useMutation({
    mutationFn: async ({ stage, despite }: Wish) => {
      const { content } = editor.store.getState();
      await editor.begin();
      const unasked = asking ? [] : await call("fetch_reports", { study });
      if (unasked.length > 0) warn(unasked.join(" "));
      const images = hung.current.entry.images.map(({ id }) => id);
      const seen = { prior: hung.prior, images: images.filter((image) => shownImages.has(image)) };
      const [found, next] = await Promise.all([
        call("check_report", { study, seen }),
        call("next_unread", { after: study }),
      ]);
      const hasMoved = () => editor.store.getState().content !== content || useRoom.getState().study !== study;
      if (hasMoved()) throw new Error(MOVED);
      const isNews = ({ overridable, message }: Check) =>
        !overridable || !despite?.some((each) => each.message === message);
      if (!despite || found.some(isNews)) {
        setAsking({ stage, found });
        return;
      }
      const request = { study, stage, seen, revision: editor.revision, acknowledged: found.length > 0 };
      const intent = { report: { stage, revision: request.revision, seen } };
      const following = followingStudy(study, next);
      if (following) {
        await hold(study, intent);
        await askAhead(following);
        if (hasMoved()) {
          await release(study);
          forgetAhead(following);
          throw new Error(MOVED);
        }
      }
      const subject = subjectOf(hung) + (stage === "preliminary" ? ", as preliminary" : "");
      signSoon(study, subject, intent, () => call("sign", { request }), { images, isHeld: following !== undefined });
      setAsking(undefined);
      openStudy(next);
    },
  });
  const sign = (stage: Stage, despite: Check[] | null = []) =>
    isPending || attempt(mutateAsync({ stage: isTrainee ? "preliminary" : stage, despite }));
  return { sign, isTrainee, asking, back: () => setAsking(undefined) };
}
