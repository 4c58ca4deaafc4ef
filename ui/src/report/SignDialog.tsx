import { PhoneCall } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { useAnswer } from "../api/queries";
import type { Check, FollowUpChoice as Choice, Misspelling } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { Link } from "../common/Link";
import { Note } from "../common/Note";
import { KeyHint } from "../keys/KeyHint";
import { FollowUpChoice } from "./FollowUpChoice";
import { correct } from "./Spelling";

interface Props {
  title: string;
  subject: string;
  found: Check[];
  onSign: () => void;
  onCritical: () => void;
  onFollowUp?: (choice: Choice) => void;
  slips: Misspelling[];
  onCorrected: () => void;
  onClose: () => void;
  /** What is about to be signed. */
  children: ReactNode;
}

/** What the checks found. It opens only when there is something to ask. */
export function SignDialog({
  title,
  subject,
  found,
  slips,
  onSign,
  onCritical,
  onFollowUp,
  onCorrected,
  onClose,
  children,
}: Props) {
  const reader = useAnswer("staff", undefined).data?.signs_as;
  function correctAsked(message: string) {
    slips.filter(({ word }) => message.toLowerCase().startsWith(`"${word.toLowerCase()}"`)).forEach(correct);
    onCorrected();
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <DialogBody>
        <p>
          <strong>{subject}</strong>
        </p>
        <div className="checks" role="group" aria-label="Checks">
          {found.length === 0 && <Note kind="info">The checks have nothing more to ask.</Note>}
          {found.map(({ kind, message, overridable, opens }, index) => (
            <Fragment key={opens?.words ?? index}>
              <Note kind={kind === "follow_up" ? "info" : !overridable || opens ? "error" : "warning"}>
                {message}{" "}
                {opens && kind !== "follow_up" && (
                  <Link data-command="critical" onClick={onCritical}>
                    <PhoneCall /> Record who was told <KeyHint of="critical" />
                  </Link>
                )}
                {kind === "misspelling" && (
                  <Link data-command="spelling" onClick={() => correctAsked(message)}>
                    Correct it <KeyHint of="spelling" />
                  </Link>
                )}
              </Note>
              {opens && kind === "follow_up" && onFollowUp && <FollowUpChoice duty={opens} onChoose={onFollowUp} />}
            </Fragment>
          ))}
        </div>
        <div className="preview">{children}</div>
      </DialogBody>
      <footer>
        <span className="quiet">{reader}</span>
        <button onClick={onClose}>
          Back <kbd>Escape</kbd>
        </button>
        {found.every(({ overridable }) => overridable) && (
          <button className="primary" onClick={onSign}>
            {found.some(({ kind }) => kind !== "follow_up") ? "Sign anyway" : "Sign"} <KeyHint of="sign" />
          </button>
        )}
      </footer>
    </Dialog>
  );
}
