import { useAnswer } from "../api/queries";
import { Parts } from "../common/Parts";
import { Outbox } from "./Outbox";
import { Receiving } from "./Receiving";
import { Servers } from "./Servers";

const PARTS = { Servers, Receiving, Outbox };

/** The PACS page of the settings. It opens on what the reader most likely came for. */
export function Pacs() {
  const status = useAnswer("pacs_status", undefined).data;
  if (!status) return null;
  const stuck = status.outbox.some(({ problem }) => problem !== null);
  return <Parts label="PACS" parts={PARTS} first={stuck ? "Outbox" : "Servers"} />;
}
