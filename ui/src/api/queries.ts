import { keepPreviousData, QueryClient, QueryObserver, skipToken, useQuery, type Query } from "@tanstack/react-query";
import { call, failedWith, type Args, type CommandName } from "./commands";
import type { Commands, Topic } from "./types";

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // Nothing here needs a network, and Rust has the caches.
      networkMode: "always",
      staleTime: Infinity,
      gcTime: 0,
      // Leaving a study cancels its jobs. A reader who comes straight back still wants them.
      retry: (failures, error) => failedWith(error, "cancelled") && failures < 2,
      retryDelay: 0,
    },
    mutations: { networkMode: "always" },
  },
});

/**
 * A command's answer, or nothing while `args` is null. Answers are filed under their arguments, so a late one cannot
 * appear against another study.
 */
export function useAnswer<Name extends CommandName>(name: Name, args: Args<Name> | null, { keepLast = false } = {}) {
  return useQuery({
    queryKey: [name, args],
    queryFn: args === null ? skipToken : () => call(name, args),
    placeholderData: keepLast ? keepPreviousData : undefined,
  });
}

/** The answer that something on screen holds already. */
export function knownAnswer<Name extends CommandName>(name: Name, args: Args<Name>) {
  return queryClient.getQueryData<Commands[Name]["result"]>([name, args]);
}

/** Asks now what a part that is about to be drawn will ask, and keeps the answer for it for `ms`. It never fails. */
export async function keepAnswer<Name extends CommandName>(name: Name, args: Args<Name> | null, ms: number) {
  if (args === null) return;
  const options = { queryKey: [name, args], queryFn: () => call(name, args) };
  const letGo = new QueryObserver(queryClient, options).subscribe(() => undefined);
  setTimeout(letGo, ms);
  await queryClient.query(options).catch(() => undefined);
}

/** The commands whose answers go out of date when Rust announces a change. */
const READERS: Record<Topic, CommandName[]> = {
  studies: [
    "overview",
    "worklist",
    "hanging",
    "report",
    "discrepancies",
    "revised",
    "loops",
    "follow_ups_before",
    "latest_draft",
    "is_stale",
    "next_unread",
    "prepare_next",
    "pacs_status",
    "hl7_status",
    "orders",
    "patient_updates",
    "referral",
    "measurements",
    "proposed_lesions",
    "device_courses",
  ],
  measurements: ["measurements", "proposed_lesions", "lesion_courses", "lesion_outlines"],
  alignments: ["align", "subtraction", "proposed_lesions"],
  verdicts: ["compare", "trace_courses"],
  settings: [
    "settings",
    "staff",
    "habits",
    "templates",
    "overview",
    "worklist",
    "next_unread",
    "prepare_next",
    "models",
    "model_offers",
    "training_run",
  ],
  pacs: ["pacs_servers", "receiver", "pacs_status", "hl7_listener", "hl7_destinations", "hl7_status"],
};

const refetches = new Map<Topic, Promise<void>>();

export function invalidate(topic: Topic): void {
  const predicate = ({ queryKey }: Query) => READERS[topic].some((name) => name === queryKey[0]);
  refetches.set(topic, queryClient.invalidateQueries({ predicate }));
}

/** Resolves when the last change is on screen, so that what stood in for it can go without a flicker. */
export async function refetched(topic: Topic): Promise<void> {
  await refetches.get(topic);
}
