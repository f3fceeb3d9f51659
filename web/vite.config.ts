import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

/** pdf.js fetches these by name, so they cannot have a hash in theirs. The folder's version stands for it. */
function pdfData(): Plugin {
  const manifest = new URL(import.meta.resolve("pdfjs-dist/package.json"));
  const { version } = JSON.parse(readFileSync(manifest, "utf8"));
  return {
    name: "pdf-data",
    generateBundle() {
      for (const folder of ["cmaps", "iccs", "standard_fonts", "wasm"]) {
        for (const name of readdirSync(new URL(folder, manifest))) {
          const source = readFileSync(new URL(`${folder}/${name}`, manifest));
          this.emitFile({ type: "asset", fileName: `assets/pdfjs-${version}/${folder}/${name}`, source });
        }
      }
    },
  };
}

export default defineConfig({
  plugins: [react(), pdfData()],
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
