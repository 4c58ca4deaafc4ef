import { X } from "lucide-react";
import { useId, useLayoutEffect, useRef, type ReactNode } from "react";
import { IconButton } from "./IconButton";

interface Props {
  title: string;
  onClose: () => void;
  wide?: boolean;
  /** Takes nearly the whole window. */
  full?: boolean;
  children: ReactNode;
}

/** A modal dialog, open while it is mounted. The control marked `data-focus` gets the keyboard. */
export function Dialog({ title, onClose, wide, full, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    (element?.querySelector<HTMLElement>("[data-focus]") ?? element)?.focus();
    return () => element?.close();
  }, []);

  return (
    <dialog
      ref={dialog}
      className={full ? "full" : wide ? "wide" : undefined}
      aria-labelledby={heading}
      tabIndex={-1}
      onCancel={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onClose();
      }}
    >
      <header>
        <h2 id={heading}>{title}</h2>
        <IconButton icon={X} label="Close" keyHint="Escape" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

/** Scrolls, by keyboard too, between the dialog's header and footer. */
export function DialogBody({ children }: { children: ReactNode }) {
  return (
    <div className="dialog-body" tabIndex={0}>
      {children}
    </div>
  );
}
