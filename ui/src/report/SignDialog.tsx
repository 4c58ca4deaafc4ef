import { useMutation } from "@tanstack/react-query";
import { PhoneCall } from "lucide-react";
import { useState, type ReactNode } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Check, Misspelling } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { Input } from "../common/Form";
import { Link } from "../common/Link";
import { Note, Problem } from "../common/Note";
import { KeyHint } from "../keys/KeyHint";
import { correct } from "./Spelling";

interface Props {
  title: string;
  subject: string;
  found: Check[];
  onSign: () => void;
  onCritical: () => void;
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
  onCorrected,
  onClose,
  children,
}: Props) {
  const settings = useAnswer("settings", undefined).data;
  const [typedName, setTypedName] = useState("");
  const signing = useMutation({
    mutationFn: async () => {
      if (settings?.reader !== "") return;
      if (!typedName.trim()) throw new Error("A signature needs a name. Enter yours.");
      await call("save_settings", { settings: { ...settings, reader: typedName } });
    },
    onSuccess: onSign,
  });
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
          {found.map(({ kind, message, overridable }, index) => (
            <Note key={index} kind={!overridable || kind === "critical_untold" ? "error" : "warning"}>
              {message}{" "}
              {kind === "critical_untold" && (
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
          ))}
        </div>
        <div className="preview">{children}</div>
        {settings?.reader === "" && <Input label="Your name" value={typedName} onChange={setTypedName} />}
        <Problem error={signing.error} />
      </DialogBody>
      <footer>
        <span className="quiet">{settings?.reader}</span>
        <button onClick={onClose}>
          Back <kbd>Escape</kbd>
        </button>
        {found.every(({ overridable }) => overridable) && (
          <button className="primary" onClick={() => signing.mutate()}>
            {found.length > 0 ? "Sign anyway" : "Sign"} <KeyHint of="sign" />
          </button>
        )}
      </footer>
    </Dialog>
  );
}
