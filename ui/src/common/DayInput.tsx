import { Input } from "./Form";
import { isIsoDay } from "./format";

interface Props {
  label: string;
  value: string;
  required?: boolean;
  onChange: (text: string) => void;
}

/** WebKitGTK's date field shows today while it is empty, which would pass for the date of an undated film. */
export function DayInput({ label, value, required, onChange }: Props) {
  const invalid = value !== "" && !isIsoDay(value);
  return (
    <Input
      {...{ label, value, required }}
      ref={(input) => input?.setCustomValidity(invalid ? "Write the date as year-month-day: 2025-03-31." : "")}
      placeholder="YYYY-MM-DD"
      aria-invalid={invalid}
      onChange={(text) => onChange(text.trim())}
    />
  );
}
