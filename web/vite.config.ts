import { fileURLToPath } from "node:url";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  logLevel: "warn",
  resolve: { alias: { "@tenax": fileURLToPath(new URL("../src", import.meta.url)) } },
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    license: { fileName: "assets/licences.txt" },
    reportCompressedSize: false,
    // The large ones, for charts and PDFs, are loaded only when used.
    chunkSizeWarningLimit: 1500,
  },
});
