import { startEngine } from "./docker.js";
import { hasBubblewrap, works } from "./programs.js";

export async function setup(project) {
  // Only root can run an engine.
  const canRun =
    hasBubblewrap() && works("sh", "-c", '[ "$(id -u)" = 0 ] && command -v dockerd && command -v debootstrap');
  const { stop, ...engine } = canRun ? await startEngine() : {};
  project.provide("engine", canRun && engine);
  return stop;
}
