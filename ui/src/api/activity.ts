import { listen } from "@tauri-apps/api/event";
import { create } from "zustand";
import { useRoom } from "../room";
import { refresh } from "./queries";
import type { Event, Job } from "./types";

interface Progress {
  done: number;
  total: number;
}

/** What Rust is busy with. */
export const useActivity = create<{ jobs: Job[]; download?: Progress; imported?: Progress }>(() => ({ jobs: [] }));

export function refreshArchive(): Promise<void> {
  return refresh(
    "overview",
    "worklist",
    "hanging",
    "report",
    "latest_draft",
    "is_stale",
    "next_unread",
    "pacs_status",
    "measurements",
  );
}

export async function followWorkstation(): Promise<void> {
  await listen<Event>("workstation", ({ payload: event }) => {
    switch (event.type) {
      case "archive_changed":
        void refreshArchive();
        break;
      case "left_gpu":
        useRoom.setState({ notice: { text: event.notice, failed: true } });
        void refresh("overview");
        break;
      case "pacs":
        void refresh("pacs_status");
        break;
      case "import_progress":
        useActivity.setState({ imported: event });
        break;
      case "jobs":
        useActivity.setState(event.jobs.length > 0 ? { jobs: event.jobs } : { jobs: [], download: undefined });
        break;
      case "download":
        useActivity.setState({
          download: event.bytes_done < event.bytes ? { done: event.bytes_done, total: event.bytes } : undefined,
        });
    }
  });
}
