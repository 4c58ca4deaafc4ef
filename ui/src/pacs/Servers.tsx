import { useMutation } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { PacsServer } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { IconButton } from "../common/IconButton";
import { Note, Problem } from "../common/Note";
import { isWeb, ServerForm } from "./ServerForm";

function protocol({ address, retrieval, tls }: PacsServer): string {
  return isWeb(address) ? "DICOMweb" : `C-${retrieval.toUpperCase()}${tls ? ", TLS" : ""}`;
}

export function Servers() {
  const servers = useAnswer("pacs_servers", undefined).data ?? [];
  const [edited, setEdited] = useState<PacsServer | "new">();
  const [warning, warn] = useState<string | null>();
  const action = useMutation({
    mutationFn: async ([verb, name]: ["test" | "remove", string]) => {
      await call(`${verb}_pacs_server`, { name });
      return verb === "test" ? `${name} answers.` : `${name} was removed.`;
    },
  });
  if (edited) {
    const close = (saved?: string, warning?: string | null) => {
      warn(warning);
      setEdited(undefined);
      if (saved) action.mutate(["test", saved]);
    };
    return <ServerForm saved={edited === "new" ? undefined : edited} others={servers} onClose={close} />;
  }
  return (
    <>
      <DialogBody>
        {servers.length === 0 ? (
          <p className="quiet">No server yet. Interval contacts only those that you add here.</p>
        ) : (
          <table>
            <thead>
              <tr>
                <th>Name</th>
                <th>Address</th>
                <th>Fetches by</th>
                <th>Priors</th>
                <th>Reports</th>
                <td />
              </tr>
            </thead>
            <tbody>
              {servers.map((server) => (
                <tr key={server.name}>
                  <td>{server.name}</td>
                  <td className="quiet address">{server.address}</td>
                  <td className="unbroken">{protocol(server)}</td>
                  <td>{server.fetch_priors ? "On arrival" : "On request"}</td>
                  <td>{server.send_reports ? "When signed" : "On request"}</td>
                  <td className="row-actions">
                    <button aria-label={`Test ${server.name}`} onClick={() => action.mutate(["test", server.name])}>
                      Test
                    </button>
                    <IconButton icon={Pencil} label={`Edit ${server.name}`} onClick={() => setEdited(server)} />
                    <IconButton
                      icon={Trash2}
                      label={`Remove ${server.name}`}
                      onClick={() => action.mutate(["remove", server.name])}
                    />
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
        {warning && <Note kind="warning">{warning}</Note>}
        {action.isPending && <Note kind="busy">Asking {action.variables[1]}</Note>}
        {action.data && <Note kind="info">{action.data}</Note>}
        <Problem error={action.error} />
      </DialogBody>
      <footer>
        <button className="primary" onClick={() => setEdited("new")}>
          <Plus /> Add a server
        </button>
      </footer>
    </>
  );
}
