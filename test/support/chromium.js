import { onPath } from "../../dist/computer/programs.js";

/** Debian's Chromium, with all that it would fetch by itself switched off. */
export const LAUNCH = {
  executablePath: onPath("chromium"),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
};
