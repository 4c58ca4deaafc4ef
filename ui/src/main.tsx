import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/inter/wght-italic.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { followWorkstation } from "./activity";
import { queryClient } from "./api/queries";
import { App } from "./App";
import { listenTo } from "./keys/keyboard";
import "./styles/index.css";
import { followFilmsWindow } from "./viewer/filmsWindow";

listenTo(window);
await Promise.all([followWorkstation(), followFilmsWindow()]);
createRoot(document.body.appendChild(document.createElement("div"))).render(
  <QueryClientProvider client={queryClient}>
    <App />
  </QueryClientProvider>,
);
