import { useMutation } from "@tanstack/react-query";
import { Copy, Lock, Plus } from "lucide-react";
import { refreshArchive } from "../api/activity";
import { call } from "../api/commands";
import type { Report, ReportText, StudyId } from "../api/types";
import { capitalised, localMoment } from "../common/format";
import { Problem } from "../common/Note";
import { announce, attempt } from "../room";
import { useAddendum } from "./addendum";
import { CriticalLine } from "./Critical";

export function Sections({ text }: { text: ReportText }) {
  return (["indication", "comparison", "findings", "impression"] as const).map(
    (name) =>
      text[name].trim() && (
        <div key={name} className={`section ${name}`}>
          <span>{capitalised(name)}</span>
          <p>{text[name]}</p>
        </div>
      ),
  );
}

async function copy(study: StudyId) {
  // WebKit grants the clipboard only during the click, so it is given the text as a promise.
  const text = call("export_report", { study }).then((report) => new Blob([report], { type: "text/plain" }));
  await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
  announce("The report is on the clipboard.");
}

export function Signed({ report: { study, content, signed, addenda } }: { report: Report }) {
  const [addendum, write] = useAddendum(study);
  const adding = useMutation({
    mutationFn: (text: string) => call("add_addendum", { study, text }).then(refreshArchive),
    onSuccess: () => write(null),
  });
  return (
    <>
      <div className="body" tabIndex={0}>
        <Sections text={content.text} />
        <CriticalLine critical={content.critical} />
        {signed.map(({ stage, author, at, imported }) => (
          <p key={stage + at} className="footnote signature">
            <Lock /> {imported ? "Imported from" : `${capitalised(stage)} report signed by`} {author}, {localMoment(at)}
          </p>
        ))}
        {addenda.map(({ text, author, at }, index) => (
          <div key={index} className="section">
            <span>Addendum</span>
            <p>{text}</p>
            <p className="footnote signature">
              <Lock /> {author}, {localMoment(at)}
            </p>
          </div>
        ))}
        {typeof addendum === "string" && (
          <label className="section">
            <span>Addendum, not yet signed</span>
            <textarea
              name="addendum"
              autoFocus={addendum === ""}
              readOnly={adding.isPending}
              rows={3}
              value={addendum}
              onChange={(event) => write(event.target.value)}
            />
          </label>
        )}
        <Problem error={adding.error} />
      </div>
      <footer>
        <button onClick={() => attempt(copy(study))}>
          <Copy /> Copy
        </button>
        <span className="spacer" />
        {typeof addendum !== "string" ? (
          <button disabled={addendum === undefined} onClick={() => write("")}>
            <Plus /> Addendum
          </button>
        ) : (
          <>
            <button disabled={adding.isPending} onClick={() => write(null)}>
              Discard
            </button>
            <button
              className="primary"
              disabled={!addendum.trim() || adding.isPending}
              onClick={() => adding.mutate(addendum)}
            >
              Sign the addendum
            </button>
          </>
        )}
      </footer>
    </>
  );
}
