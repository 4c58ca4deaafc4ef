import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Dialog, DialogBody } from "./Dialog";
import { Problem } from "./Note";

interface Props {
  title: string;
  /** The confirming button's text. */
  verb: string;
  action: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Asks before something drastic. It has no main button, so no key confirms it by habit. */
export function Confirm({ title, verb, action, onClose, children }: Props) {
  const { mutate, isPending, error } = useMutation({ mutationFn: action, onSuccess: onClose });
  return (
    <Dialog title={title} onClose={onClose}>
      <DialogBody>
        {children}
        <Problem error={error} />
      </DialogBody>
      <footer>
        <button data-focus onClick={onClose}>
          Cancel
        </button>
        <button className="danger" disabled={isPending} onClick={() => mutate()}>
          {verb}
        </button>
      </footer>
    </Dialog>
  );
}
