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
  title?: string;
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

/** A row of buttons, of which one is pressed. */
export function Segments<Value extends string>({ value, options, onChange, ...props }: SelectProps<Value>) {
  return (
    <div className="segments" role="group" {...props}>
      {Object.entries<string>(options).map(([each, name]) => (
        <button key={each} type="button" aria-pressed={each === value} onClick={() => onChange(each as Value)}>
          {name}
        </button>
      ))}
    </div>
  );
}

type InputProps = Omit<ComponentProps<"input">, "onChange"> & { label: string };

/** A labelled line of text, with any `children` as a hint below it. */
export function Input({ label, onChange, children, ...props }: InputProps & { onChange: (text: string) => void }) {
  return (
    <label>
      {label}
      <input {...props} onChange={({ target }) => onChange(target.value)} />
      {children && <small>{children}</small>}
    </label>
  );
}
