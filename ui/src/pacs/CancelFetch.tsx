import { X } from "lucide-react";
import { call } from "../api/commands";
import { IconButton } from "../common/IconButton";
import { attempt } from "../room";

/** Stops the fetch of the study with this UID, or of its priors. */
export function CancelFetch({ uid }: { uid: string }) {
  return <IconButton icon={X} label="Cancel the fetch" onClick={() => attempt(call("cancel_fetch", { uid }))} />;
}
