import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, delimiter, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Key } from "selenium-webdriver";
import { Archive, scratchFolder } from "./support/archive";
import { draftSentences } from "./support/suite";
import { eventually, Window } from "./support/window";

const PUBLISHED = "tests/parity/references/cxrmate";
const BREAK_AT = 1_500_000;

/** The small model's weights, with 3 MB of the spaces that may end a safetensors header. */
function paddedWeights(): Buffer {
  const file = readFileSync(join(PUBLISHED, "model.safetensors"));
  const [length, padding] = [file.readUInt32LE(0), Buffer.alloc(3_000_000, " ")];
  file.writeUInt32LE(length + padding.length);
  return Buffer.concat([file.subarray(0, 8 + length), padding, file.subarray(8 + length)]);
}

describe("a published model", () => {
  const weights = paddedWeights();
  const offsets: number[] = [];
  let halfSent: ServerResponse | undefined;
  /** Stands in for the hub. The first download of the weights stalls halfway. */
  const hub = createServer(({ method, url = "", headers }, response) => {
    if (!url.startsWith("/aehrc/cxrmate/")) return response.writeHead(404).end();
    if (!url.endsWith(".safetensors")) return response.end(readFileSync(join(PUBLISHED, basename(url))));
    if (method === "HEAD")
      return response.writeHead(200, { ETag: createHash("sha256").update(weights).digest("hex") }).end();
    const offset = parseInt(headers.range?.replace("bytes=", "") ?? "");
    response.writeHead(206, { "Content-Length": weights.length - offset });
    if (offsets.push(offset) > 1) return response.end(weights.subarray(offset));
    halfSent = response;
    return response.write(weights.subarray(0, BREAK_AT));
  });
  const programs = scratchFolder();
  let window: Window;

  before(async () => {
    await once(hub.listen(0, "127.0.0.1"), "listening");
    const archive = await Archive.withDemo();
    // The window gets an empty download cache, so the guard's encoder has to see these films now.
    await archive.run("draft", "SYN-DEMO-1-4");
    writeFileSync(join(programs, "xdg-open"), `#!/bin/sh\necho "$1" > "$0.txt"\n`, { mode: 0o755 });
    window = await Window.open(archive, {
      HF_ENDPOINT: `http://127.0.0.1:${(hub.address() as AddressInfo).port}`,
      HF_HUB_CACHE: scratchFolder(),
      NO_PROXY: "127.0.0.1",
      PATH: [programs, process.env.PATH].join(delimiter),
    });
  });
  after(async () => {
    await window.close();
    hub.close().closeAllConnections();
  });

  async function openModels() {
    await window.click("Settings");
    await window.click("Models", ".dialog-bar button");
  }

  test("is offered with its size and terms, survives a broken download, and drafts from the prior report", async () => {
    await openModels();
    await window.click("huggingface.co/aehrc/cxrmate");
    const opened = () => Promise.resolve(readFileSync(join(programs, "xdg-open.txt"), "utf8"));
    await eventually(async () => assert.equal(await opened(), "https://huggingface.co/aehrc/cxrmate\n"));

    await window.click("Download 450 MB");
    await window.shows(".offer [role=status]", ["1 of 3 MB"]);
    await window.press(Key.ESCAPE);
    await window.shows(".status-bar", "Downloading");
    await openModels();
    await window.shows(".offer [role=status]", ["1 of 3 MB"]);
    halfSent?.socket?.end();
    await window.shows(".offer [role=alert]", "Could not download");
    await window.shows(".status-bar progress", []);

    await window.click("Download 450 MB");
    await window.shows(".offer", []);
    assert.deepEqual(offsets, [0, BREAK_AT]);
    await window.shows("dialog tbody tr", /CXRMate Drafts reports Published.* In use/);
    await window.press(Key.ESCAPE);

    await window.openPatient("SYN-DEMO-1");
    await window.hints(".origin", "the report of an earlier one. Its scores were not measured here", "CXRMate");
    assert.match((await draftSentences(window)).join(" "), /normal/);
  });
});
