import type { Settings } from "../settings/settings.js";
import type { Finding } from "./checks.js";

export async function checkSkills(_settings: Settings): Promise<Finding[]> {
  return [];
}
