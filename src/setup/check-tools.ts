import type { Found } from "../core/findings.js";
import { Profiles } from "../settings/profiles.js";
import type { Settings } from "../settings/settings.js";
import { ownTools } from "../tools/index.js";

/** Loads the user's own tools, and then finds the profiles that name one that is not there. */
export async function checkOwnTools(settings: Settings): Promise<Found[]> {
  if (settings.tools.length === 0) return [];
  const names = (await ownTools(settings)).map(({ name }) => name);
  const profiles = new Profiles(settings);
  const toldAlready = profiles.read().faults;
  profiles.admit(names);
  const faults = profiles.read().faults.filter((fault) => !toldAlready.includes(fault));
  return [["ok", names.join(", ")], ...faults.map((fault): Found => ["problem", fault])];
}
