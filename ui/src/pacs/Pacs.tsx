import { useState } from "react";
import { useAnswer } from "../api/queries";
import { Outbox } from "./Outbox";
import { Receiving } from "./Receiving";
import { Servers } from "./Servers";

const PARTS = { Servers, Receiving, Outbox };
type Part = keyof typeof PARTS;

/** The PACS page of the settings. It opens on what the reader most likely came for. */
export function Pacs() {
  const status = useAnswer("pacs_status", undefined).data;
  if (!status) return null;
  const stuck = status.outbox.some(({ problem }) => problem !== null);
  return <Parts first={stuck ? "Outbox" : "Servers"} />;
}

function Parts({ first }: { first: Part }) {
  const [shown, show] = useState(first);
  const Shown = PARTS[shown];
  return (
    <div className="pacs">
      <nav aria-label="PACS">
        {(Object.keys(PARTS) as Part[]).map((part) => (
          <button key={part} aria-pressed={part === shown} onClick={() => show(part)}>
            {part}
          </button>
        ))}
      </nav>
      <div>
        <Shown />
      </div>
    </div>
  );
}
