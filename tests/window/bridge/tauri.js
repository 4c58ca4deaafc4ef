// What `@tauri-apps/api` expects of its web view. As in Tauri, a call is a `fetch` of an `ipc:` address, which a test can intercept.
(() => {
  const callbacks = new Map();
  const listeners = {};
  const waiting = new Map();
  let lastId = 0;
  let films;

  const runCallback = (id, value) => callbacks.get(id)?.(value);
  function emit(event, payload) {
    for (const [id, { handlerId }] of Object.entries(listeners[event] ?? {})) {
      runCallback(handlerId, { event, id: Number(id), payload });
    }
  }

  const stream = new EventSource("/events");
  const connected = new Promise((resolve) => (stream.onopen = resolve));
  stream.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.event) emit(message.event, message.payload);
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  };

  const plainFetch = fetch.bind(window);
  async function askRust(command, args) {
    await connected;
    const id = crypto.randomUUID();
    const answer = new Promise((resolve) => waiting.set(id, resolve));
    await plainFetch("/call", { method: "POST", body: JSON.stringify({ id, command, arguments: args }) });
    return answer;
  }

  window.fetch = async (url, request) => {
    if (!url.startsWith("ipc:")) return plainFetch(url, request);
    const [command, args] = [url.split("/").at(-1), JSON.parse(request.body)];
    const { json, bytes, failure } =
      command in NATIVE ? { json: JSON.stringify(NATIVE[command](args) ?? null) } : await askRust(command, args);
    const headers = {
      "Tauri-Response": failure ? "error" : "ok",
      "Content-Type": bytes ? "application/octet-stream" : "application/json",
    };
    return new Response(bytes ? Uint8Array.fromBase64(bytes) : (json ?? JSON.stringify(failure)), { headers });
  };

  const plainOpen = open.bind(window);
  window.open = (url) => {
    films = plainOpen(url, "films", "popup,width=1400,height=900");
    films?.addEventListener("pagehide", () => emit("films-closed", null));
    return films;
  };

  /** A page cannot learn a file's path, so the user types it. */
  function askForPath({ options }) {
    const path = prompt(`${options.title ?? "File"}: type its path`);
    return path && options.multiple ? [path] : path;
  }

  const NATIVE = {
    "plugin:event|listen": ({ event, handler }) => {
      (listeners[event] ??= {})[++lastId] = { handlerId: handler };
      return lastId;
    },
    "plugin:event|unlisten": () => null,
    "plugin:window|get_all_windows": () => (films && !films.closed ? ["main", "films"] : ["main"]),
    "plugin:window|destroy": ({ label }) => {
      films?.close();
      if (label === "main") close();
    },
    "plugin:dialog|open": askForPath,
    "plugin:dialog|save": askForPath,
  };

  async function invoke(command, args = {}) {
    const response = await fetch(`ipc://localhost/${command}`, { body: JSON.stringify(args) });
    const isJson = response.headers.get("Content-Type") === "application/json";
    const value = await (isJson ? response.json() : response.arrayBuffer());
    if (response.headers.get("Tauri-Response") !== "ok") throw value;
    return value;
  }

  window.__internal_unstable_listeners_object_id__ = listeners;
  window.__TAURI_EVENT_PLUGIN_INTERNALS__ = { unregisterListener: (event, id) => delete listeners[event][id] };
  window.__TAURI_INTERNALS__ = {
    metadata: { currentWindow: { label: "main" }, currentWebview: { label: "main" } },
    convertFileSrc: (path, protocol) => `${location.origin}/${protocol}/${encodeURIComponent(path)}`,
    transformCallback: (callback) => (callbacks.set(++lastId, callback), lastId),
    runCallback,
    invoke,
  };
})();
