import { call } from "../api/commands";
import type { StudyId } from "../api/types";
import { saveAll } from "./editor";

/** For a study that is being left: its pages must not be what is printed next. */
export function discardPages(): void {
  document.querySelector(".printed")?.remove();
}

/** Hands the PDF's pages to the system's dialog for printing. No file is written. */
export async function printReport(study: StudyId): Promise<void> {
  await saveAll();
  const pages = await call("printed_pages", { study });
  const sheets = Object.assign(document.createElement("div"), { className: "printed" });
  sheets.append(...pages.map((page) => new DOMParser().parseFromString(page, "image/svg+xml").documentElement));
  await Promise.all(
    Array.from(sheets.querySelectorAll("image"), ({ href }) =>
      Object.assign(new Image(), { src: href.baseVal }).decode(),
    ),
  );
  discardPages();
  document.body.append(sheets);
  window.print();
}
