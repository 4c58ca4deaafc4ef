import { Lock, Ruler, Sparkles, Spline, TextCursorInput, Trash2 } from "lucide-react";
import { useEffect } from "react";
import { useStore } from "zustand";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { ImageId, Measurement, ProposedLesion } from "../api/types";
import { isSigned } from "../common/format";
import { IconButton } from "../common/IconButton";
import { useKeyName } from "../keys/bindings";
import { useShortcut } from "../keys/keyboard";
import { SHORTCUTS } from "../keys/table";
import type { Editor } from "../report/editor";
import { withDrawingsFollowed, withMeasurement } from "../report/text";
import { announce, attempt } from "../room";
import { useIsSigning } from "../signatures";
import type { Hung } from "../useHung";
import { isSize } from "../viewer/shapes";
import { seek, stopSeeking, useTools } from "../viewer/tools";
import { useIsFixed } from "../viewer/useIsFixed";
import { useProposedRatio } from "../viewer/useProposedRatio";
import { MeasurementName } from "./MeasurementName";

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
  const lesions = useAnswer("proposed_lesions", { image: current.image.id }).data ?? [];
  const lacking = useAnswer("proposed_lesions", beside && prior !== null ? { image: beside.image.id } : null).data;
  const seekOnPrior = (name: string) => {
    const lesion = lacking?.find((lesion) => lesion.name === name);
    return beside && lesion && (() => seek(beside.image.id, lesion));
  };
  useShortcut("nextLesion", () => {
    const sought = lesions.findIndex(({ name }) => name === useTools.getState().sought?.lesion.name);
    const next = lesions[(sought + 1) % lesions.length];
    if (next) seek(current.image.id, next);
    else announce("No followed lesion is left to measure on this film.");
  });
  useEffect(() => stopSeeking, []);
  const priorRatio = prior === null ? undefined : others.findLast(isRatio);
  return (
    <section className="panel measured" aria-label="Measurements">
      <ul>
        {lesions.map((lesion) => (
          <Unmeasured key={lesion.name} image={current.image.id} lesion={lesion} />
        ))}
        {current.entry.images.map(({ id }) => (
          <OwnRows
            key={id}
            image={id}
            before={priorRatio}
            seekOnPrior={seekOnPrior}
            editor={writable ? editor : undefined}
          />
        ))}
        {/* Signed ones can be read on their film, and nothing more can be done with them. */}
        {beside &&
          others
            .filter(({ signed }) => !signed)
            .map((measurement) => (
              <Row
                key={measurement.uid}
                image={beside.image.id}
                measurement={measurement}
                owner={prior === null ? "Other" : "Prior"}
              />
            ))}
        {proposed && (
          <Proposed image={current.image.id} measurement={proposed} editor={writable ? editor : undefined} />
        )}
      </ul>
    </section>
  );
}

/** The measurements on one image of the open study. While there is an `editor`, its text follows them. */
function OwnRows({ image, before, editor, seekOnPrior }: Omit<RowProps, "measurement">) {
  const drawn = useAnswer("measurements", { image }).data;
  useEffect(
    () =>
      useTools.subscribe(({ toReport }, last) => {
        if (toReport !== last.toReport && toReport?.image === image)
          editor?.edit((content) => withMeasurement(content, image, toReport.measurement));
      }),
    [editor, image],
  );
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
  return drawn?.map((measurement, index) => (
    <Row
      key={measurement.uid}
      {...{ image, measurement, editor, seekOnPrior }}
      cautions={drawn.findLastIndex(({ caution }) => caution === measurement.caution) === index}
      before={isRatio(measurement) ? before : undefined}
    />
  ));
}

function Unmeasured({ image, lesion }: { image: ImageId; lesion: ProposedLesion }) {
  const { name, measured, place } = lesion;
  const sought = useTools(({ sought }) => sought?.image === image && sought.lesion.name === name);
  return (
    <li className="unmeasured">
      <p>
        <span>{name}</span>
        <span className="before">{measured}</span>
      </p>
      <IconButton
        icon={Ruler}
        label="Measure it on this film"
        keyHint={useKeyName("nextLesion")}
        pressed={sought}
        onClick={() => (sought ? stopSeeking() : seek(image, lesion))}
      />
      {!place && <p className="caution">The films are not aligned there, so find its place yourself.</p>}
    </li>
  );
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
        <span className={caution ? "before" : "quiet"}>
          <Sparkles /> {caution ? "may read high" : "estimate"}
        </span>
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
  /** It spells out its caution, which is said once for all rows that share it. */
  cautions?: boolean;
  /** The same measurement on the prior. */
  before?: Measurement;
  /** Of the report that it can be put into. */
  editor?: Editor;
  /** Gives a way to measure a lesion of this name on the prior, if that lacks it. */
  seekOnPrior?: (name: string) => (() => void) | undefined;
}

function Row({ image, measurement, owner, cautions, before, editor, seekOnPrior }: RowProps) {
  const { uid, tool, label, reading, caution, previously } = measurement;
  const onPrior = isSize(tool) && !previously && seekOnPrior?.(label);
  const fixed = useIsFixed(image)(measurement);
  return (
    <li title={caution ?? undefined}>
      <p>
        {owner && <span className="tag prior">{owner}</span>}
        <MeasurementName {...{ image, measurement, fixed }} />
        <strong>{reading}</strong>
        {previously && <span className="before">was {previously}</span>}
        {before && <span className="before">prior {before.value?.toFixed(2)}</span>}
      </p>
      {onPrior && <IconButton icon={Ruler} label="Measure it on the prior too" onClick={onPrior} />}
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
      {cautions && caution && <p className="caution">{caution}</p>}
    </li>
  );
}
