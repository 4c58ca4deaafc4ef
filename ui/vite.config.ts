import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "error",
  build: {
    // The content security policy allows data: URLs only for pictures.
    assetsInlineLimit: 0,
    // The bundle is read from the binary, not from a network.
    chunkSizeWarningLimit: Infinity,
    reportCompressedSize: false,
    rolldownOptions: {
      // Tauri compresses each changed file slowly, so the large parts that seldom change stay apart.
      output: {
        codeSplitting: { groups: [{ name: "libraries", test: /node_modules\/(?!lucide-react)/ }] },
      },
    },
  },
});
