import { useIsMutating, useMutation, useMutationState } from "@tanstack/react-query";
import { Download, ExternalLink } from "lucide-react";
import { useActivity } from "../activity";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { ModelOffer } from "../api/types";
import { Link } from "../common/Link";
import { Problem } from "../common/Note";

const BYTES_PER_MB = 1e6;

/** The published models that are not installed yet. */
export function ModelOffers() {
  return useAnswer("model_offers", undefined).data?.map((offer) => <Offer key={offer.name} offer={offer} />);
}

function Offer({ offer: { name, title, description, megabytes, terms } }: { offer: ModelOffer }) {
  // Filed under a key, because a download outlasts the dialog that started it.
  const mutationKey = ["install", name];
  const install = useMutation({
    mutationKey,
    mutationFn: async () => {
      const model = await call("add_model", { source: name });
      await call("use_model", { name: model.name });
    },
  });
  const installing = useIsMutating({ mutationKey }) > 0;
  const failure = useMutationState({ filters: { mutationKey }, select: ({ state }) => state.error }).at(-1);
  const showTerms = useMutation({ mutationFn: () => call("open_terms", { offer: name }) });

  return (
    <section className="offer" aria-label={title}>
      <div>
        <h3>{title}</h3>
        <p>{description}</p>
        <p className="footnote">
          Its scores were not measured here. The download sends no patient data. Its publisher’s terms apply:{" "}
          <Link onClick={() => showTerms.mutate()}>
            {terms.replace("https://", "")} <ExternalLink />
          </Link>
        </p>
      </div>
      {installing ? (
        <Progress />
      ) : (
        <button onClick={() => install.mutate()}>
          <Download /> Download {megabytes} MB and use
        </button>
      )}
      <Problem error={failure ?? showTerms.error} />
    </section>
  );
}

function Progress() {
  const download = useActivity((activity) => activity.download);
  const megabytes = (bytes: number) => Math.floor(bytes / BYTES_PER_MB);
  return (
    <label role="status">
      {download ? `${megabytes(download.done)} of ${megabytes(download.total)} MB` : "Installing"}
      <progress value={download?.done} max={download?.total} />
    </label>
  );
}
