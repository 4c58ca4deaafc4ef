import { useKeyName } from "./bindings";
import type { ShortcutName } from "./table";

export function KeyHint({ of }: { of: ShortcutName }) {
  return <kbd>{useKeyName(of)}</kbd>;
}
