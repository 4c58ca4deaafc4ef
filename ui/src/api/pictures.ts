import { skipToken, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { loadPicture, type Picture } from "./commands";
import { queryClient } from "./queries";
import type { ImageId } from "./types";

/** Long enough to step to a neighbouring study and back. */
const KEEP_PICTURE_MS = 10_000;
/** A pair of full-size films with their detail. Without a limit, memory would grow with the reader's pace. */
const KEEP_BYTES = 48e6;

/** Of the pictures that are out of sight, keeps the newest. */
function dropOldPictures(): void {
  const cache = queryClient.getQueryCache();
  const unused = cache.findAll({ queryKey: ["pixels"], predicate: (query) => query.getObserversCount() === 0 });
  let bytes = 0;
  for (const query of unused.sort((a, b) => b.state.dataUpdatedAt - a.state.dataUpdatedAt)) {
    bytes += (query.state.data as Picture | undefined)?.values.byteLength ?? 0;
    if (bytes > KEEP_BYTES) cache.remove(query);
  }
}

function usePixels(image: ImageId | undefined, curve: number, preview: boolean) {
  return useQuery({
    queryKey: ["pixels", image, curve, preview],
    // Only after loading: while one study gives way to the next, the pictures fetched ahead have no observer either.
    queryFn: image === undefined ? skipToken : () => loadPicture(image, curve, preview).finally(dropOldPictures),
    gcTime: KEEP_PICTURE_MS,
    structuralSharing: false,
  });
}

/** An image's preview, which gains its detail if that is wanted. */
export function usePicture(image: ImageId | undefined, curve = 0, detailed = false) {
  const { data: preview, error } = usePixels(image, curve, true);
  const { data: detail, error: detailError } = usePixels(
    detailed && preview && preview.step > 1 ? image : undefined,
    curve,
    false,
  );
  const picture = useMemo<Picture | undefined>(() => preview && { ...preview, detail }, [preview, detail]);
  return { picture: detailError ? undefined : picture, error: error ?? detailError };
}
