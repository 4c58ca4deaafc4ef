import { useEffect, useState } from "react";
import { alignedFilmUrl, call } from "../api/commands";
import type { FilmMeasures, Hanging, Image, ImageId, Study } from "../api/types";

export interface SeriesFilm {
  study: Study;
  image: Image;
  /** Null for a film that the models refuse or could not read. */
  measures?: FilmMeasures | null;
  picture?: { url: string; state: "reference" | "warped" | "unaligned" };
}

type Loaded = Pick<SeriesFilm, "measures" | "picture">;

/** The series' frontal films, oldest first. They are aligned with the open study's and measured one by one, nearest first. */
export function useSeries({ timeline, study: open }: Hanging): { films: SeriesFilm[]; error?: Error } {
  const [loaded, setLoaded] = useState<Record<ImageId, Loaded>>({});
  const [error, setError] = useState<Error>();
  const [films] = useState(() =>
    timeline.flatMap(({ study, images: [image] }) => (image && !image.lateral ? [{ study, image }] : [])),
  );

  useEffect(() => {
    const reference = films.find(({ study }) => study.id === open) ?? films.at(-1);
    if (!reference) return;
    const onto = reference.image.id;
    const apart = (film: SeriesFilm) => Math.abs(films.indexOf(film) - films.indexOf(reference));
    const closed = new AbortController();
    const failed = (cause: Error) => (setError(cause), null);
    void (async () => {
      for (const { image } of films.toSorted((a, b) => apart(a) - apart(b))) {
        if (closed.signal.aborted) return;
        const [measures, alignment] = await Promise.all([
          call("film_measures", { image: image.id }).catch(failed),
          image.id === onto ? null : call("align", { prior: image.id, current: onto }).catch(failed),
        ]);
        const state = image.id === onto ? "reference" : alignment ? "warped" : "unaligned";
        const url = alignedFilmUrl(image.id, onto, String(alignment?.points));
        setLoaded((loaded) => ({ ...loaded, [image.id]: { measures, picture: { url, state } } }));
      }
    })();
    return () => closed.abort();
  }, [films, open]);

  return { films: films.map((film) => ({ ...film, ...loaded[film.image.id] })), error };
}
