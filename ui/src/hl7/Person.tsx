import type { Identity } from "../api/types";
import { day, patientName } from "../common/format";

/** All that tells two patients apart. */
export function Person({ patient }: { patient: Identity }) {
  const { identifier, issuer, birth_date: born, sex } = patient;
  const facts = [
    identifier ? `ID ${identifier}${issuer && ` of ${issuer}`}` : "No ID",
    born && `born ${day(born)}`,
    sex,
  ];
  return (
    <span>
      {patientName(patient)} <span className="quiet">{facts.filter(Boolean).join(" · ")}</span>
    </span>
  );
}
