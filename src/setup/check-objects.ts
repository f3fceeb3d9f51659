import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import type { Found } from "../core/findings.js";
import type { Settings } from "../settings/settings.js";
import { closeHome, type OpenHome, openHome } from "../tasks/open-home.js";

/** Uses each right that a cluster needs. `own` is the home that a server in this process has open. */
export async function checkObjects(settings: Settings, own: OpenHome | undefined): Promise<Found[]> {
  // The check of the home has said why it does not open.
  const home = own ?? (await openHome({ ...settings, logLevel: "silent" }, "stderr").catch(() => undefined));
  try {
    const objects = home?.objects;
    if (!objects) return [];
    const place = settings.s3?.url ?? "the database";
    const key = `doctor/${randomUUID()}`;
    await objects.put(key, Buffer.from(key));
    const [read, listed] = [await objects.get(key), await objects.list(key)];
    const isSame = read !== undefined && (await text(read)) === key && listed.includes(key);
    await objects.removeAll(key);
    if (isSame) return [["ok", `written, read, listed and deleted in ${place}`]];
    return [["problem", `${place} does not show at once what was written to it. Use a store that does.`]];
  } finally {
    if (home && !own) await closeHome(home);
  }
}
