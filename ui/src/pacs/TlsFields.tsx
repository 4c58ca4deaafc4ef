import type { PacsServer } from "../api/types";
import { Input } from "../common/Form";

type Tls = Pick<PacsServer, "tls" | "certificate" | "own_certificate" | "own_key">;

export const NO_TLS: Tls = { tls: false, certificate: null, own_certificate: null, own_key: null };

interface Props {
  value: Tls;
  onChange: (part: Partial<Tls>) => void;
}

/** Turning it off forgets the files, since naming one asks for TLS. */
export function TlsSwitch({ value, onChange }: Props) {
  return (
    <label className="check">
      <input
        type="checkbox"
        name="tls"
        checked={value.tls}
        onChange={({ target }) => onChange(target.checked ? { tls: true } : NO_TLS)}
      />
      Encrypt with TLS
    </label>
  );
}

/** The files of an encrypted connection, to a server or from senders. */
export function TlsFiles({ value, onChange, peer }: Props & { peer: "server" | "sender" }) {
  const file = (name: Exclude<keyof Tls, "tls">) => ({
    name,
    value: value[name] ?? "",
    onChange: (path: string) => onChange({ [name]: path || null }),
  });
  const receiving = peer === "sender";
  return (
    <div className="fields tls-files">
      <Input
        label="Certificate to trust"
        placeholder={receiving ? "None is asked for" : "The system’s"}
        {...file("certificate")}
      >
        The path of the {peer}’s PEM file, or its authority’s.
      </Input>
      <Input label="Own certificate" required={receiving} placeholder="None" {...file("own_certificate")}>
        What this workstation shows{receiving ? "" : ", if the server asks"}.
      </Input>
      <Input label="Own key" placeholder="In the same file" {...file("own_key")} />
    </div>
  );
}
