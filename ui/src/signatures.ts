/** A signature waits ten seconds, in which it can be taken back. If the program ends first, its next start signs. */

import { create } from "zustand";
import { call } from "./api/commands";
import { refetched } from "./api/queries";
import type { ImageId, Intent, Status, StudyId } from "./api/types";
import { announce, attempt, NOT_SIGNED, openStudy } from "./room";

const WAIT_MS = 10_000;

interface Signature {
  study: StudyId;
  /** Whose report it is, and of when. */
  subject: string;
  sign: () => Promise<unknown>;
  /** What its study becomes. */
  status: Status;
  /** Rust knows of it, and from then on gives the models its text as if it were signed. */
  isHeld: boolean;
  /** Those whose drawings are signed with it. */
  images: ImageId[];
  /** As `performance.now()` counts. */
  due: number;
  timer: number;
  /** Once the wait is over. */
  signing?: Promise<void>;
}

export const useSignatures = create<{ waiting: Signature[] }>(() => ({ waiting: [] }));

export function useIsSigning(...studies: StudyId[]): boolean {
  return useSignatures(({ waiting }) => waiting.some(({ study }) => studies.includes(study)));
}

function replace(study: StudyId, signature?: Signature): void {
  useSignatures.setState(({ waiting }) => ({
    waiting: waiting.flatMap((each) => (each.study === study ? (signature ?? []) : each)),
  }));
}

let lastCall: Promise<unknown> = Promise.resolve();

/** A signature that is taken back at once must not be released before it is held. */
function inTurn(next: () => Promise<unknown>): Promise<unknown> {
  return (lastCall = lastCall.then(next, next));
}

/** From now on the models read the text as signed, and the end of the program signs it. */
export function hold(study: StudyId, intent: Intent): Promise<unknown> {
  return inTurn(() => call("hold_signature", { study, intent }));
}

export function release(study: StudyId): Promise<unknown> {
  return inTurn(() => call("release_signature", { study }));
}

function finish(signature: Signature): Promise<void> {
  const { study, subject, sign, timer } = signature;
  clearTimeout(timer);
  const signing = (async () => {
    try {
      await sign();
      announce(`Signed: ${subject}.`);
    } catch (error) {
      throw new Error(`${NOT_SIGNED}: ${subject}. ${(error as Error).message}`, { cause: error });
    } finally {
      attempt(release(study));
      await refetched("studies");
      replace(study);
    }
  })();
  replace(study, { ...signature, signing });
  return signing;
}

export function signSoon(
  study: StudyId,
  subject: string,
  intent: Intent,
  sign: () => Promise<unknown>,
  { images = [], isHeld = false }: Partial<Pick<Signature, "images" | "isHeld">> = {},
): void {
  const { waiting } = useSignatures.getState();
  if (waiting.some((each) => each.study === study)) return;
  const timer = window.setTimeout(() => attempt(finish({ ...signature, isHeld: true })), WAIT_MS);
  const status = "report" in intent ? intent.report.stage : "addended";
  const signature: Signature = {
    study,
    subject,
    sign,
    status,
    isHeld,
    images,
    timer,
    due: performance.now() + WAIT_MS,
  };
  const noteHeld = () =>
    useSignatures.setState(({ waiting }) => ({
      waiting: waiting.map((each) => (each.timer === timer ? { ...each, isHeld: true } : each)),
    }));
  if (!isHeld) attempt(hold(study, intent).finally(noteHeld));
  useSignatures.setState({ waiting: [...waiting, signature] });
}

/** By default the latest. Its study opens again. */
export function takeBack(study?: StudyId): void {
  const signature = useSignatures.getState().waiting.findLast((each) => (study ?? each.study) === each.study);
  if (!signature || signature.signing) return;
  clearTimeout(signature.timer);
  attempt(release(signature.study));
  replace(signature.study);
  openStudy(signature.study);
  announce(`Taken back, and not signed: ${signature.subject}.`);
}

/** For a window that is closing. */
export async function signAllNow(): Promise<void> {
  await Promise.all(useSignatures.getState().waiting.map((each) => each.signing ?? finish(each)));
  await lastCall;
}
