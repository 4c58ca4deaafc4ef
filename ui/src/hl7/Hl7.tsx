import { TriangleAlert } from "lucide-react";
import { useAnswer } from "../api/queries";
import { count } from "../common/format";
import { Parts } from "../common/Parts";
import { Outbox } from "../pacs/Outbox";
import { useRoom } from "../room";
import { Destinations } from "./Destinations";
import { Listener } from "./Listener";
import { Orders } from "./Orders";
import { Updates } from "./Updates";

const PARTS = { Orders, "Patient updates": Updates, Listener, Destinations, Outbox };

/** The HL7 page of the settings. It opens on what the reader most likely came for. */
export function Hl7() {
  const listener = useAnswer("hl7_listener", undefined).data;
  const updates = useAnswer("patient_updates", undefined).data;
  if (!listener || !updates) return null;
  const usual = listener.senders.length > 0 ? "Orders" : "Listener";
  return <Parts label="HL7" parts={PARTS} first={updates.length > 0 ? "Patient updates" : usual} />;
}

export function showOrders(): void {
  useRoom.setState({ settingsTab: "HL7" });
}

/** For the status bar. */
export function DoubtfulOrders() {
  const doubts = useAnswer("hl7_status", undefined).data?.doubts ?? 0;
  if (doubts === 0) return null;
  return (
    <button className="link orders-waiting" onClick={showOrders}>
      <TriangleAlert /> {count(doubts, "RIS message")} to settle
    </button>
  );
}
