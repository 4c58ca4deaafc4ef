import { useState, type ComponentType } from "react";

interface Props<Part extends string> {
  label: string;
  parts: Record<Part, ComponentType>;
  first: NoInfer<Part>;
}

/** A page of the settings that has a list of its parts at the side. */
export function Parts<Part extends string>({ label, parts, first }: Props<Part>) {
  const [shown, show] = useState(first);
  const Shown: ComponentType = parts[shown];
  return (
    <div className="pacs">
      <nav aria-label={label}>
        {(Object.keys(parts) as Part[]).map((part) => (
          <button key={part} aria-pressed={part === shown} onClick={() => show(part)}>
            {part}
          </button>
        ))}
      </nav>
      <div>
        <Shown />
      </div>
    </div>
  );
}
