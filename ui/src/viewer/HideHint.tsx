import { EyeOff } from "lucide-react";
import { useShortcut, whenReleased } from "../keys/keyboard";
import { KeyHint } from "../keys/KeyHint";
import { SHORTCUTS } from "../keys/table";
import { useTools } from "./tools";

/** Names the key that shows the bare film while it is held, and makes it work. */
export function HideHint() {
  useShortcut("hideMap", () => {
    useTools.setState({ mapHidden: true });
    whenReleased(() => useTools.setState({ mapHidden: false }));
  });
  return (
    <span className="hint" title={SHORTCUTS.hideMap.does}>
      <EyeOff /> <KeyHint of="hideMap" />
    </span>
  );
}
