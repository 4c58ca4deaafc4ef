import { useEffect, useState } from "react";
import { useAnswer } from "../api/queries";
import type { StudyId } from "../api/types";
import type { Withheld } from "../common/ModelState";
import { useShortcut } from "../keys/keyboard";
import type { Hung } from "../useHung";
import type { Direction } from "../viewer/MapLayer";
import { together, UNLIT, useTools } from "../viewer/tools";
import type { ShownMap } from "../viewer/Viewer";
import { isShown } from "./statements";

interface Choice {
  /** A row of the plan. */
  finding: string;
  /** By default, what Rust offers. */
  direction?: Direction;
}

export function compareArgs({ hanging, prior }: Pick<Hung, "hanging" | "prior">, force: boolean) {
  return prior === null ? null : { prior, current: hanging.study, options: { model: null, force } };
}

/**
 * The study's findings, against the hung prior where that can be compared, and the one that is shown on the films: by its
 * map if it has one, and else by its outline.
 */
export function useChange(hung: Hung, onChoose: () => void, withheld?: Withheld) {
  const [study, prior] = [hung.hanging.study, hung.prior];
  const [forcedPrior, setForcedPrior] = useState<StudyId | null>();
  const [own, setOwn] = useState<{ prior: StudyId | null; choice: Choice | null }>();
  const choose = (choice: Choice | null) => {
    setOwn({ prior, choice });
    onChoose();
  };
  const force = prior === forcedPrior;
  const query = useAnswer("compare", withheld ? null : compareArgs(hung, force));
  const alone = useAnswer("film_findings", !withheld && (prior === null || query.isError) ? { study, force } : null);
  const comparison = query.isError ? undefined : query.data;
  const findings = comparison ?? alone.data;

  const [plan, maps] = [findings?.plan ?? [], comparison?.maps ?? []];
  const rowsOf = (offers: typeof maps) =>
    offers.flatMap(({ finding }) => plan.filter(({ judged_as }) => judged_as === finding));
  const choice: Choice | null | undefined =
    own?.prior === prior ? own.choice : rowsOf(maps.filter(({ opens }) => opens))[0];
  const chosen = plan.find(({ finding }) => finding === choice?.finding);
  const order = [...rowsOf(maps), ...plan.filter((row) => row.judged_as === null && isShown(row))];
  const next = () => {
    const row = order[order.findIndex((row) => row === chosen) + 1];
    choose(row ? { finding: row.finding } : null);
  };
  useShortcut("nextMap", next);

  const offer = maps.find(({ finding }) => finding === chosen?.judged_as);
  const change = comparison?.findings.find(({ finding }) => finding === offer?.finding);
  let map: ShownMap | undefined;
  if (comparison && offer && change) {
    const other = choice?.direction && !offer.directions.includes(choice.direction) ? choice.direction : undefined;
    map = { comparison, change, directions: other ? [other] : offer.directions, stated: offer.stated && !other };
  }
  const outlined = map ? undefined : chosen;
  useEffect(() => {
    useTools.setState({ chosen: outlined ? together(outlined.subject, outlined.other_side) : UNLIT });
    return () => useTools.setState({ chosen: UNLIT });
  }, [outlined]);

  return {
    query,
    alone,
    comparison,
    findings,
    withheld,
    force: () => setForcedPrior(prior),
    chosen,
    choose,
    next: order.length > 0 ? next : undefined,
    map,
  };
}

export type Change = ReturnType<typeof useChange>;
