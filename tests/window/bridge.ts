import assert from "node:assert/strict";
import { once } from "node:events";
import { request, type IncomingMessage } from "node:http";
import { describe, test } from "node:test";
import { Archive } from "./support/archive";
import { IS_CHROMIUM, startBridge } from "./support/engines";

describe("the bridge", { skip: !IS_CHROMIUM && "only Chromium goes through it" }, () => {
  test("answers its own page, and no other", async (context) => {
    const { url, stop } = await startBridge(["--data-dir", new Archive().folder]);
    context.after(stop);
    async function status(path: string, headers: Record<string, string>) {
      const isCall = path === "call";
      const asking = request(url + path, { method: isCall ? "POST" : "GET", headers, agent: false });
      asking.end(isCall ? JSON.stringify({ id: "1", command: "overview", arguments: {} }) : undefined);
      const [response] = (await once(asking, "response")) as [IncomingMessage];
      response.destroy();
      return response.statusCode;
    }
    const own = { "Sec-Fetch-Site": "same-origin" };
    assert.equal(await status("", { "Sec-Fetch-Site": "none" }), 200);
    assert.equal(await status("call", own), 202);
    for (const path of ["", "call", "events", "thumbnail/1"]) {
      for (const site of ["cross-site", "same-site"]) assert.equal(await status(path, { "Sec-Fetch-Site": site }), 403);
      assert.equal(await status(path, {}), 403);
      assert.equal(await status(path, { ...own, Host: "another-name.invalid" }), 403);
    }
  });
});
