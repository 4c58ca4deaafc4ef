import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";

/** The first draft on a machine downloads the image encoder. */
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 180_000);
const POLL_MS = 60;

/** Repeats `check` until it no longer throws. When patience runs out, its last failure is the test's. */
export async function eventually<T>(check: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
