import { Undo2 } from "lucide-react";
import { useEffect, useState } from "react";
import { useShortcut } from "../keys/keyboard";
import { KeyHint } from "../keys/KeyHint";
import { takeBack, useSignatures } from "../signatures";

const TICK_MS = 250;

/** The latest signature that can still be taken back. */
export function WaitingSignature() {
  const signature = useSignatures(({ waiting }) => waiting.at(-1));
  useShortcut("takeBack", () => takeBack());
  if (!signature || signature.signing) return null;
  return (
    <span className="waiting-signature">
      <span>
        Signing in <Seconds key={signature.due} until={signature.due} /> s: {signature.subject}
      </span>
      <button onClick={() => takeBack()}>
        <Undo2 /> Take back <KeyHint of="takeBack" />
      </button>
    </span>
  );
}

function Seconds({ until }: { until: number }) {
  const [now, setNow] = useState(() => performance.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(performance.now()), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  return Math.max(Math.ceil((until - now) / 1000), 0);
}
