import { useMutation } from "@tanstack/react-query";
import { save } from "@tauri-apps/plugin-dialog";
import { useState } from "react";
import { call } from "../api/commands";
import type { ExportFormat, Report } from "../api/types";
import type { Change } from "../change/useChange";
import { Dialog, DialogBody } from "../common/Dialog";
import { capitalised, isSigned } from "../common/format";
import { Note, Problem } from "../common/Note";
import { announce, attempt } from "../room";
import type { Hung } from "../useHung";
import { saveAll } from "./editor";
import { printReport } from "./print";

interface Format {
  format: ExportFormat;
  name: string;
  about: string;
  /** How the proposed file name ends. */
  ending: string;
}

const REPORTS: Format[] = [
  { format: "pdf", name: "PDF", about: "With key images and measurements", ending: "report.pdf" },
  { format: "text", name: "Text", about: "For any other system", ending: "report.txt" },
  { format: "sr", name: "DICOM SR", about: "A structured report in the study", ending: "report-sr.dcm" },
  { format: "dicom-pdf", name: "DICOM PDF", about: "The PDF, in the study", ending: "report-pdf.dcm" },
  { format: "fhir", name: "FHIR", about: "An R4 DiagnosticReport", ending: "report.json" },
];

const MAPS: Format[] = [
  { format: "map-png", name: "PNG", about: "Prior and current, with no name", ending: "map.png" },
  { format: "map-dicom", name: "DICOM image", about: "A Secondary Capture in the study", ending: "map.dcm" },
];

interface Props {
  hung: Hung;
  report: Report;
  change: Change;
  onClose: () => void;
}

export function ExportDialog({ hung, report, change, onClose }: Props) {
  const { study } = hung.current.entry;
  const comparison = change.query.data;
  const [finding, setFinding] = useState(change.map?.change.finding ?? null);
  const { mutate, isPending, error } = useMutation({
    mutationFn: async ({ format, name, ending }: Format) => {
      const about = [hung.hanging.patient.identifier, study.date].filter(Boolean).join("-");
      const defaultPath = [about.replace(/[^\p{L}\p{N}-]+/gu, "_"), ending].filter(Boolean).join("-");
      const path = await save({ title: `Export as ${name}`, defaultPath });
      if (path === null) return;
      await saveAll();
      const force = comparison?.warnings.some(({ kind }) => kind === "forced") ?? false;
      await call("export_to_file", { request: { study: study.id, format, prior: hung.prior, finding, force }, path });
      announce(`Exported to ${path}`);
      onClose();
    },
  });
  function print() {
    onClose();
    attempt(printReport(study.id));
  }
  const buttons = (formats: Format[]) =>
    formats.map((format) => (
      <button key={format.format} disabled={isPending} onClick={() => mutate(format)}>
        <strong>{format.name}</strong>
        <span className="quiet">{format.about}</span>
      </button>
    ));

  return (
    <Dialog title="Export" onClose={onClose}>
      <DialogBody>
        {!isSigned(report.status) && <Note kind="warning">This report is not final, and its export says so.</Note>}
        <section className="formats" aria-label="Report formats">
          <h3>Report</h3>
          {buttons(REPORTS)}
          <button data-command="print" disabled={isPending} onClick={print}>
            <strong>Print</strong>
            <span className="quiet">The PDF, on paper</span>
          </button>
        </section>
        {comparison && (
          <section className="formats" aria-label="Map formats">
            <h3>Change map</h3>
            <select
              aria-label="Finding"
              value={finding ?? ""}
              onChange={({ target }) => setFinding(target.value || null)}
            >
              <option value="">The finding that changed most</option>
              {comparison.findings.map(({ finding }) => (
                <option key={finding} value={finding}>
                  {capitalised(finding)}
                </option>
              ))}
            </select>
            {buttons(MAPS)}
          </section>
        )}
        <Problem error={error} />
      </DialogBody>
    </Dialog>
  );
}
