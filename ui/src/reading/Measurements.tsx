import { Spline, TextCursorInput, Trash2 } from "lucide-react";
import { useStore } from "zustand";
import { call } from "../api/commands";
import { refresh, useAnswer } from "../api/queries";
import type { ImageId, Measurement } from "../api/types";
import { isSigned } from "../common/format";
import { IconButton } from "../common/IconButton";
import { leaveField, SHORTCUTS } from "../common/shortcuts";
import type { Editor } from "../report/editor";
import { withSentence, withText } from "../report/text";
import { attempt } from "../room";
import { useTools } from "../viewer/tools";
import { useProposedRatio } from "../viewer/useProposedRatio";
import type { Hung } from "./useHung";

const isRatio = ({ tool }: Measurement) => tool === "cardiothoracic_ratio";

interface Props {
  hung: Hung;
  editor: Editor;
  /** The models have read the study, so their ratio costs nothing more. */
  outlined: boolean;
}

export function Measurements({ hung: { current, beside, prior }, editor, outlined }: Props) {
  const proposed = useProposedRatio(current.image.id, outlined);
  const own = useAnswer("measurements", { image: current.image.id }).data ?? [];
  const others = useAnswer("measurements", beside ? { image: beside.image.id } : null).data ?? [];
  const writable = useStore(editor.store, ({ content }) => content !== null) && !isSigned(current.entry.study.status);
  if (own.length + others.length === 0 && !proposed) return null;

  const priorRatio = prior === null ? undefined : others.findLast(isRatio);
  const insert = ({ sentence }: Measurement) =>
    editor.edit((content) => withText(content, { findings: withSentence(content.text.findings, sentence) }));
  return (
    <section className="panel measured" aria-label="Measurements">
      <ul>
        {proposed && (
          <Proposed
            image={current.image.id}
            measurement={proposed}
            onInsert={writable ? () => insert(proposed) : undefined}
          />
        )}
        {own.map((measurement) => (
          <Row
            key={measurement.uid}
            image={current.image.id}
            measurement={measurement}
            before={isRatio(measurement) ? priorRatio : undefined}
            onInsert={writable && measurement.sentence ? () => insert(measurement) : undefined}
          />
        ))}
        {beside &&
          others.map((measurement) => (
            <Row
              key={measurement.uid}
              image={beside.image.id}
              measurement={measurement}
              owner={prior === null ? "Other" : "Prior"}
            />
          ))}
      </ul>
    </section>
  );
}

function Proposed({ image, measurement, onInsert }: Pick<RowProps, "image" | "measurement" | "onInsert">) {
  const { uid, tool, points, label, reading, caution } = measurement;
  const outlinesShown = useTools((tools) => tools.outlinesShown);
  const take = () => {
    onInsert?.();
    attempt(
      call("save_measurement", { image, annotation: { uid, tool, points, label } }).then(() => refresh("measurements")),
    );
  };
  return (
    <li className="proposed" title={caution ?? undefined}>
      <p>
        <span className="quiet">{SHORTCUTS[tool].does}</span>
        <strong>{reading}</strong>
        <span className={caution ? "before" : "quiet"}>by the model{caution && ", not marked PA"}</span>
      </p>
      {onInsert && <IconButton icon={TextCursorInput} label="Put the model’s ratio into the report" onClick={take} />}
      <IconButton
        icon={Spline}
        label="Show it on the film, where its ends can be dragged"
        pressed={outlinesShown}
        onClick={() => useTools.setState({ outlinesShown: !outlinesShown })}
      />
    </li>
  );
}

interface RowProps {
  image: ImageId;
  measurement: Measurement;
  /** Names the image, when it is not the current one. */
  owner?: string;
  /** The same measurement on the prior. */
  before?: Measurement;
  onInsert?: () => void;
}

function Row({ image, measurement, owner, before, onInsert }: RowProps) {
  const { uid, tool, points, label, reading, caution } = measurement;
  const save = (action: Promise<unknown>) => attempt(action.then(() => refresh("measurements")));
  return (
    <li>
      <p>
        {owner && <span className="tag prior">{owner}</span>}
        <span className="quiet">{SHORTCUTS[tool].does}</span>
        {tool === "arrow" ? (
          <input
            aria-label="What the arrow points at"
            placeholder="Label"
            defaultValue={label}
            onKeyDown={({ key }) => key === "Enter" && leaveField()}
            onBlur={({ target }) =>
              save(call("save_measurement", { image, annotation: { uid, tool, points, label: target.value } }))
            }
          />
        ) : (
          <strong>{reading}</strong>
        )}
        {before && <span className="before">prior {before.value?.toFixed(2)}</span>}
      </p>
      {onInsert && <IconButton icon={TextCursorInput} label="Put into the report" onClick={onInsert} />}
      <IconButton
        icon={Trash2}
        label="Delete the measurement"
        onClick={() => save(call("delete_measurement", { image, uid }))}
      />
      {caution && <p className="caution">{caution}</p>}
    </li>
  );
}
