import { useMutation } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Hl7Destination } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { Form, Input } from "../common/Form";
import { IconButton } from "../common/IconButton";
import { Note, Problem } from "../common/Note";
import { Table } from "../common/Table";
import { NO_TLS, TlsFiles, TlsSwitch } from "../pacs/TlsFields";

const BLANK: Hl7Destination = { name: "", address: "", application: "", facility: "", timeout_seconds: 30, ...NO_TLS };

export function Destinations() {
  const destinations = useAnswer("hl7_destinations", undefined).data ?? [];
  const [edited, setEdited] = useState<Hl7Destination>();
  const action = useMutation({
    mutationFn: async ([verb, name]: ["test" | "remove", string]) => {
      await call(`${verb}_hl7_destination`, { name });
      return verb === "test" ? `${name} accepts a connection.` : `${name} was removed.`;
    },
  });
  if (edited) {
    const close = (saved?: string) => {
      setEdited(undefined);
      if (saved) action.mutate(["test", saved]);
    };
    return <DestinationForm saved={edited} others={destinations} onClose={close} />;
  }
  return (
    <>
      <DialogBody>
        <p className="quiet">A destination is sent every version of a report that is signed on this workstation.</p>
        {destinations.length > 0 && (
          <Table columns={["Name", "Address", "Application", ""]}>
            {destinations.map((destination) => {
              const { name, address, application } = destination;
              return (
                <tr key={name}>
                  <td>{name}</td>
                  <td className="quiet">
                    {address}
                    {destination.tls && " (TLS)"}
                  </td>
                  <td>{application}</td>
                  <td className="row-actions">
                    <button aria-label={`Test ${name}`} onClick={() => action.mutate(["test", name])}>
                      Test
                    </button>
                    <IconButton icon={Pencil} label={`Edit ${name}`} onClick={() => setEdited(destination)} />
                    <IconButton
                      icon={Trash2}
                      label={`Remove ${name}`}
                      onClick={() => action.mutate(["remove", name])}
                    />
                  </td>
                </tr>
              );
            })}
          </Table>
        )}
        {action.isPending && <Note kind="busy">Asking {action.variables[1]}</Note>}
        {action.data && <Note kind="info">{action.data}</Note>}
        <Problem error={action.error} />
      </DialogBody>
      <footer>
        <button className="primary" onClick={() => setEdited(BLANK)}>
          <Plus /> Add a destination
        </button>
      </footer>
    </>
  );
}

interface Props {
  saved: Hl7Destination;
  others: Hl7Destination[];
  /** With the destination's name when it was saved. */
  onClose: (saved?: string) => void;
}

function DestinationForm({ saved, others, onClose }: Props) {
  const [destination, setDestination] = useState(saved);
  const change = (part: Partial<Hl7Destination>) => setDestination({ ...destination, ...part });
  const [isNew, name] = [saved === BLANK, destination.name.trim()];
  const save = useMutation({
    mutationFn: async () => {
      if (isNew && others.some((other) => other.name.toLowerCase() === name.toLowerCase()))
        throw new Error("Another destination has this name. Choose another name, or edit that destination.");
      await call("save_hl7_destination", { destination });
    },
    onSuccess: () => onClose(name),
  });
  return (
    <Form onSubmit={() => save.mutate()}>
      <DialogBody>
        <div className="fields">
          <Input
            label="Name"
            name="name"
            required
            autoFocus
            readOnly={!isNew}
            value={destination.name}
            onChange={(name) => change({ name })}
          />
          <Input
            label="Address"
            name="address"
            required
            placeholder="host:port"
            value={destination.address}
            onChange={(address) => change({ address })}
          />
          <Input
            label="Its application"
            value={destination.application}
            onChange={(application) => change({ application })}
          >
            Only if it checks whom a message is for.
          </Input>
          <Input label="Its facility" value={destination.facility} onChange={(facility) => change({ facility })} />
          <Input
            label="Time-out in seconds"
            type="number"
            required
            min={1}
            value={destination.timeout_seconds || ""}
            onChange={(seconds) => change({ timeout_seconds: Number(seconds) })}
          />
        </div>
        <TlsSwitch value={destination} onChange={change} />
        {destination.tls && <TlsFiles value={destination} onChange={change} peer="server" />}
        <Problem error={save.error} />
      </DialogBody>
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
