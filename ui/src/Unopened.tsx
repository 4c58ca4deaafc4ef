import { useMutation } from "@tanstack/react-query";
import { useActivity } from "./activity";
import { failedWith, rebuildArchive } from "./api/commands";
import { Problem } from "./common/Note";
import { useImport } from "./worklist/importing";

/** Why the archive could not be opened, and the way out where its database is lost. */
export function Unopened({ error }: { error: Error }) {
  const progress = useActivity((activity) => activity.imported);
  const rebuild = useMutation({
    mutationFn: rebuildArchive,
    onSuccess: (summary) => useImport.setState({ summary }),
  });
  return (
    <main className="welcome">
      <h1>The archive could not be opened</h1>
      <Problem error={rebuild.error ?? error} />
      {failedWith(error, "lost_database") && (
        <button disabled={rebuild.isPending} onClick={() => rebuild.mutate()}>
          Rebuild the database
        </button>
      )}
      {rebuild.isPending && <progress aria-label="Rebuilding" value={progress?.done} max={progress?.total} />}
    </main>
  );
}
