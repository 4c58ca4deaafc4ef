import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { call } from "../api/commands";
import type { Loop, StudyId } from "../api/types";
import { DayInput } from "../common/DayInput";
import { Dialog, DialogBody } from "../common/Dialog";
import { Form, Input } from "../common/Form";
import { Link } from "../common/Link";
import { Problem } from "../common/Note";
import { CriticalDialog } from "../report/Critical";
import { saveAll } from "../report/editor";

export function RecordCall({ study }: { study: StudyId }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Link onClick={() => setAsking(true)}>Record the call</Link>
      {asking && (
        <CriticalDialog
          critical={null}
          verb="Record and sign"
          onChange={(told) => told && saveAll().then(() => call("record_call", { study, call: told }))}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}

export function CloseLoop({ loop: { id, kind, words } }: { loop: Loop }) {
  const [reason, setReason] = useState("");
  const isCall = kind !== "follow_up";
  return (
    <Asking
      verb={isCall ? "Dismiss" : "Close"}
      title={isCall ? "Dismiss this call" : "Close this follow-up"}
      words={words}
      action={() => call("close_loop", { id, reason })}
    >
      <Input
        label={isCall ? "Why nobody need be told" : "What was done, or why nothing is needed"}
        data-focus
        required
        value={reason}
        onChange={setReason}
      />
    </Asking>
  );
}

export function MoveFollowUp({ loop }: { loop: Loop }) {
  const [due, setDue] = useState(loop.due ?? "");
  const action = () => call("move_follow_up", { id: loop.id, due });
  return (
    <Asking verb="Move" title="Move this follow-up" words={loop.words} action={action}>
      <DayInput label="Due" required value={due} onChange={setDue} />
    </Asking>
  );
}

interface Props {
  verb: string;
  title: string;
  words: string;
  action: () => Promise<unknown>;
  children: ReactNode;
}

/** A link that asks for what its action needs. */
function Asking({ verb, title, words, action, children }: Props) {
  const [asking, setAsking] = useState(false);
  const doing = useMutation({ mutationFn: action, onSuccess: () => setAsking(false) });
  return (
    <>
      <Link onClick={() => setAsking(true)}>{verb}</Link>
      {asking && (
        <Dialog title={title} onClose={() => setAsking(false)}>
          <Form data-enter-submits onSubmit={() => doing.mutate()}>
            <DialogBody>
              <p>{words}</p>
              {children}
              <Problem error={doing.error} />
            </DialogBody>
            <footer>
              <button className="primary">{verb}</button>
            </footer>
          </Form>
        </Dialog>
      )}
    </>
  );
}
