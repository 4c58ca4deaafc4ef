import type { LucideIcon } from "lucide-react";
import { useKeyName } from "../keys/bindings";
import { useShortcut } from "../keys/keyboard";
import { SHORTCUTS, type ShortcutName } from "../keys/table";

interface Props {
  icon: LucideIcon;
  label: string;
  keyHint?: string;
  /** Without it the button is disabled. */
  onClick: (() => void) | undefined;
  pressed?: boolean;
  disabled?: boolean;
}

export function IconButton({ icon: Icon, label, keyHint, onClick, pressed, disabled }: Props) {
  return (
    <button
      type="button"
      className="icon-button"
      aria-label={label}
      aria-pressed={pressed}
      title={keyHint ? `${label} (${keyHint})` : label}
      disabled={disabled || !onClick}
      onClick={onClick}
    >
      <Icon />
    </button>
  );
}

/** A button that its key presses too. */
export function KeyButton({ shortcut, ...props }: Omit<Props, "label" | "keyHint"> & { shortcut: ShortcutName }) {
  useShortcut(shortcut, !props.disabled && props.onClick);
  return <IconButton label={SHORTCUTS[shortcut].does} keyHint={useKeyName(shortcut)} {...props} />;
}
