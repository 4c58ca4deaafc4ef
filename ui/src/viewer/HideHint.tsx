import { EyeOff } from "lucide-react";
import { useEffect } from "react";
import { SHORTCUTS, useShortcut } from "../common/shortcuts";
import { useTools } from "./tools";

/** Names the key that shows the bare film while it is held, and makes it work. */
export function HideHint() {
  useShortcut("hideMap", () => useTools.setState({ mapHidden: true }));
  useEffect(() => {
    const show = () => useTools.setState({ mapHidden: false });
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener("keyup", ({ key }) => SHORTCUTS.hideMap.keys.includes(key.toUpperCase()) && show(), { signal });
    addEventListener("blur", show, { signal });
    return () => {
      listening.abort();
      show();
    };
  }, []);
  return (
    <span className="hint" title={SHORTCUTS.hideMap.does}>
      <EyeOff /> <kbd>{SHORTCUTS.hideMap.keys}</kbd>
    </span>
  );
}
