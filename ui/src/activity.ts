import { listen } from "@tauri-apps/api/event";
import { create } from "zustand";
import { invalidate } from "./api/queries";
import type { Event, Job } from "./api/types";
import { useRoom } from "./room";

interface Progress {
  done: number;
  total: number;
}

/** What Rust is busy with. */
export const useActivity = create<{ jobs: Job[]; download?: Progress; imported?: Progress }>(() => ({ jobs: [] }));

export async function followWorkstation(): Promise<void> {
  await listen<Event>("workstation", ({ payload: event }) => {
    switch (event.type) {
      case "changed":
        event.topics.forEach(invalidate);
        break;
      case "left_gpu":
        useRoom.setState({ notice: { text: event.notice, failed: true } });
        invalidate("settings");
        break;
      case "pacs":
        invalidate("pacs");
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
