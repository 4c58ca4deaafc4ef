import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { scratchFolder } from "./archive";

/** Through python-hl7, which `scripts/test` installs. */
export async function send(port: number, kind: string, ...segments: string[]): Promise<void> {
  const file = join(scratchFolder(), "message");
  writeFileSync(file, [`MSH|^~\\&|RIS||||20250101||${kind}|1|P|2.5.1`, ...segments].join("\r"));
  const words = ["tests/support/hl7_peer.py", "send", String(port), file];
  const { stdout } = await promisify(execFile)(process.env.TEST_PYTHON ?? "python3", words);
  assert.match(stdout, /"MSA-1": "AA"/);
}
