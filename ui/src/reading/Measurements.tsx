import { Lock, Spline, TextCursorInput, Trash2 } from "lucide-react";
import { useEffect } from "react";
import { useStore } from "zustand";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { ImageId, Measurement } from "../api/types";
import { isSigned } from "../common/format";
import { IconButton } from "../common/IconButton";
import { leaveField } from "../keys/keyboard";
import { SHORTCUTS } from "../keys/table";
import type { Editor } from "../report/editor";
import { withDrawingsFollowed, withMeasurement } from "../report/text";
import { attempt } from "../room";
import { useIsSigning } from "../signatures";
import type { Hung } from "../useHung";
import { useTools } from "../viewer/tools";
import { useIsFixed } from "../viewer/useIsFixed";
import { useProposedRatio } from "../viewer/useProposedRatio";

const isRatio = ({ tool }: Measurement) => tool === "cardiothoracic_ratio";

interface Props {
  hung: Hung;
  editor: Editor;
  /** The models have read the study, so their ratio costs nothing more. */
  outlined: boolean;
}

export function Measurements({ hung: { current, beside, prior }, editor, outlined }: Props) {
  const proposed = useProposedRatio(current.image.id, outlined);
  const others = useAnswer("measurements", beside ? { image: beside.image.id } : null).data ?? [];
  const signing = useIsSigning(editor.study);
  const writable =
    useStore(editor.store, ({ content }) => content !== null) && !isSigned(current.entry.study.status) && !signing;
  const priorRatio = prior === null ? undefined : others.findLast(isRatio);
  return (
    <section className="panel measured" aria-label="Measurements">
      <ul>
        {proposed && (
          <Proposed image={current.image.id} measurement={proposed} editor={writable ? editor : undefined} />
        )}
        {current.entry.images.map(({ id }) => (
          <OwnRows key={id} image={id} before={priorRatio} editor={writable ? editor : undefined} />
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

/** The measurements on one image of the open study. While there is an `editor`, its text follows them. */
function OwnRows({ image, before, editor }: Pick<RowProps, "image" | "before" | "editor">) {
  const drawn = useAnswer("measurements", { image }).data;
  useEffect(() => {
    if (!editor || !drawn) return;
    const follow = () => {
      const { content } = editor.store.getState();
      const followed = content && withDrawingsFollowed(content, image, drawn);
      if (followed && followed !== content) editor.amend(followed);
    };
    follow();
    // Undo can bring an old reading back.
    return editor.store.subscribe((state, last) => state.future.length !== last.future.length && follow());
  }, [editor, image, drawn]);
  return drawn?.map((measurement) => (
    <Row key={measurement.uid} {...{ image, measurement, editor }} before={isRatio(measurement) ? before : undefined} />
  ));
}

function Proposed({ image, measurement, editor }: Pick<RowProps, "image" | "measurement" | "editor">) {
  const { uid, tool, points, label, reading, caution } = measurement;
  const outlinesShown = useTools((tools) => tools.outlinesShown);
  async function take() {
    const stored = await call("save_measurement", { image, annotation: { uid, tool, points, label } });
    editor?.edit((content) => withMeasurement(content, image, stored));
  }
  return (
    <li className="proposed" title={caution ?? undefined}>
      <p>
        <span className="quiet">{SHORTCUTS[tool].does}</span>
        <strong>{reading}</strong>
        <span className={caution ? "before" : "quiet"}>{caution ? "model’s, not PA" : "by the model"}</span>
      </p>
      {editor && (
        <IconButton
          icon={TextCursorInput}
          label="Put the model’s ratio into the report"
          onClick={() => attempt(take())}
        />
      )}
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
  /** Of the report that it can be put into. */
  editor?: Editor;
}

function Row({ image, measurement, owner, before, editor }: RowProps) {
  const { uid, tool, points, label, reading, caution } = measurement;
  const fixed = useIsFixed(image)(measurement);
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
            disabled={fixed}
            onKeyDown={({ key }) => key === "Enter" && leaveField()}
            onBlur={({ target }) =>
              attempt(call("save_measurement", { image, annotation: { uid, tool, points, label: target.value } }))
            }
          />
        ) : (
          <strong>{reading}</strong>
        )}
        {before && <span className="before">prior {before.value?.toFixed(2)}</span>}
      </p>
      {editor && (
        <IconButton
          icon={TextCursorInput}
          label="Put into the report"
          onClick={() => editor.edit((content) => withMeasurement(content, image, measurement))}
        />
      )}
      <IconButton
        icon={fixed ? Lock : Trash2}
        label={fixed ? "Part of the signed report" : "Delete the measurement"}
        disabled={fixed}
        onClick={() => attempt(call("delete_measurement", { image, uid }))}
      />
      {caution && <p className="caution">{caution}</p>}
    </li>
  );
}
