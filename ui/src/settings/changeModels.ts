import { queryClient, refresh } from "../api/queries";

/** Runs an action that installs, removes or chooses a model, and brings the window up to date. */
export async function changeModels(action: () => Promise<unknown>): Promise<void> {
  await action();
  // The former model's output leaves the screen at once, rather than when the new one has answered.
  for (const name of ["draft", "compare", "caption", "anatomy"]) void queryClient.resetQueries({ queryKey: [name] });
  await refresh("models", "model_offers", "settings");
}
