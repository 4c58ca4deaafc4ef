import type { ComponentProps } from "react";

/** A button that reads as part of a sentence. */
export function Link(props: ComponentProps<"button">) {
  return <button className="link" {...props} />;
}
