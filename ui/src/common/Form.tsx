import type { ComponentProps } from "react";

/** A form that never leaves the page. */
export function Form({ onSubmit, ...props }: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit: () => void }) {
  return (
    <form
      {...props}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    />
  );
}

interface SelectProps<Value extends string> {
  "aria-label"?: string;
  value: NoInfer<Value> | undefined;
  /** What each value is called. */
  options: Record<Value, string>;
  onChange: (value: NoInfer<Value>) => void;
}

export function Select<Value extends string>({ options, onChange, ...props }: SelectProps<Value>) {
  return (
    <select {...props} onChange={({ target }) => onChange(target.value as Value)}>
      {Object.entries<string>(options).map(([value, name]) => (
        <option key={value} value={value}>
          {name}
        </option>
      ))}
    </select>
  );
}
