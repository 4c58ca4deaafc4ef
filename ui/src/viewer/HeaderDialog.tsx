import { useState } from "react";
import { useAnswer } from "../api/queries";
import type { ImageId } from "../api/types";
import { Dialog, DialogBody } from "../common/Dialog";
import { Note, Problem } from "../common/Note";
import { Table } from "../common/Table";

export function HeaderDialog({ image, onClose }: { image: ImageId; onClose: () => void }) {
  const { data: lines, error } = useAnswer("header", { image });
  const [search, setSearch] = useState("");
  const matching = lines?.filter(({ tag, name, value }) =>
    `${tag} ${name} ${value}`.toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <Dialog title="DICOM header" wide onClose={onClose}>
      <div className="dialog-bar">
        <input
          data-focus
          aria-label="Search the header"
          placeholder="Search tags, names and values"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      </div>
      <DialogBody>
        <Problem error={error} />
        {lines?.length === 0 ? (
          <Note kind="info">This image came from a PNG or JPEG file, which has no DICOM header.</Note>
        ) : (
          <Table columns={["Tag", "Name", "Value"]}>
            {matching?.map(({ depth, tag, name, value }, index) => (
              <tr key={index}>
                <td className="quiet unbroken" style={{ paddingLeft: `${depth}rem` }}>
                  {tag}
                </td>
                <td className="unbroken">{name}</td>
                <td>{value}</td>
              </tr>
            ))}
          </Table>
        )}
      </DialogBody>
    </Dialog>
  );
}
