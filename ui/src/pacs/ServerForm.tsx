import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/commands";
import type { PacsCredentials, PacsServer } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { Form, Select } from "../common/Form";
import { Problem } from "../common/Note";
import { NO_TLS, TlsFiles, TlsSwitch } from "./TlsFields";

const LOGINS = { none: "None", basic: "User and password", bearer: "Bearer token" };
const RETRIEVALS = { get: "C-GET", move: "C-MOVE" };
const BLANK: PacsServer = {
  name: "",
  address: "",
  retrieval: "get",
  authentication: "none",
  ...NO_TLS,
  timeout_seconds: 30,
  send_reports: false,
  fetch_priors: false,
};

export function isWeb(address: string): boolean {
  return address.includes("://");
}

interface Props {
  saved?: PacsServer;
  others: PacsServer[];
  /** With the server's name when it was saved, and any warning about where its credentials went. */
  onClose: (saved?: string, warning?: string | null) => void;
}

export function ServerForm({ saved, others, onClose }: Props) {
  const [server, setServer] = useState(saved ?? BLANK);
  const [credentials, setCredentials] = useState<PacsCredentials>({ user: "", secret: "" });
  const change = (part: Partial<PacsServer>) => setServer({ ...server, ...part });
  const web = isWeb(server.address);
  const encrypted = web ? /^\s*https:/i.test(server.address) : server.tls;
  // Stored credentials are never shown, and never follow a server to another address.
  const kept = saved?.address === server.address && saved.authentication === server.authentication;
  const entering = !kept || credentials.user + credentials.secret !== "";
  const save = useMutation({
    mutationFn: async () => {
      if (!saved && others.some(({ name }) => name.toLowerCase() === server.name.trim().toLowerCase()))
        throw new Error("Another server has this name. Choose another name, or edit that server.");
      const unused = web ? ({ retrieval: "get" } as const) : ({ authentication: "none" } as const);
      return call("save_pacs_server", {
        server: { ...server, ...unused, ...(encrypted ? {} : NO_TLS) },
        credentials: entering ? credentials : null,
      });
    },
    onSuccess: (warning) => onClose(server.name.trim(), warning),
  });
  const credential = (label: string, name: keyof PacsCredentials) => (
    <label>
      {label}
      <input
        name={name}
        type={name === "secret" ? "password" : "text"}
        autoComplete="off"
        required={entering}
        placeholder={kept ? "Unchanged" : undefined}
        value={credentials[name]}
        onChange={(event) => setCredentials({ ...credentials, [name]: event.target.value })}
      />
    </label>
  );

  return (
    <Form onSubmit={() => save.mutate()}>
      <DialogBody>
        <div className="fields">
          <label>
            Name
            <input
              name="name"
              required
              autoFocus
              readOnly={saved !== undefined}
              value={server.name}
              onChange={(event) => change({ name: event.target.value })}
            />
          </label>
          <label>
            Address
            <input
              name="address"
              required
              value={server.address}
              onChange={(event) => change({ address: event.target.value })}
            />
            <small>TITLE@host:port, or https://host/path for DICOMweb.</small>
          </label>
          {web ? (
            <>
              <label>
                Login
                <Select
                  value={server.authentication}
                  options={LOGINS}
                  onChange={(authentication) => change({ authentication })}
                />
              </label>
              {server.authentication === "basic" && credential("User", "user")}
              {server.authentication !== "none" &&
                credential(server.authentication === "basic" ? "Password" : "Token", "secret")}
            </>
          ) : (
            <label>
              Fetch by
              <Select value={server.retrieval} options={RETRIEVALS} onChange={(retrieval) => change({ retrieval })} />
              <small>For C-MOVE, the server must know this workstation as a destination.</small>
            </label>
          )}
          <label>
            Time-out in seconds
            <input
              type="number"
              required
              min={1}
              max={3600}
              value={server.timeout_seconds || ""}
              onChange={(event) => change({ timeout_seconds: Number(event.target.value) })}
            />
          </label>
        </div>
        {!web && <TlsSwitch value={server} onChange={change} />}
        {encrypted && <TlsFiles value={server} onChange={change} peer="server" />}
        <label className="check">
          <input
            type="checkbox"
            name="fetch_priors"
            checked={server.fetch_priors}
            onChange={(event) => change({ fetch_priors: event.target.checked })}
          />
          Fetch the priors from here whenever a study arrives
        </label>
        <label className="check">
          <input
            type="checkbox"
            checked={server.send_reports}
            onChange={(event) => change({ send_reports: event.target.checked })}
          />
          Send the report of every DICOM study here when it is signed
        </label>
      </DialogBody>
      <Problem error={save.error} />
      <footer>
        <button type="button" onClick={() => onClose()}>
          Cancel
        </button>
        <button className="primary" disabled={save.isPending}>
          Save and test
        </button>
      </footer>
    </Form>
  );
}
