import { ApiError } from "../client.js";
import { SetupError } from "../core/errors.js";
import type { Settings } from "../settings/settings.js";
import { findServer } from "./connection.js";
import { EXIT } from "./exit.js";
import { checkIsTokenName } from "./inputs.js";
import { print, say } from "./terminal.js";

export async function printLink(
  settings: Settings,
  { admin, token }: { admin: boolean; token?: string },
): Promise<number> {
  if (token !== undefined) checkIsTokenName(token);
  const server = await findServer(settings);
  if (!server) throw new SetupError("Tenax is not running. Start it with `tenax serve`, which prints a link.");
  const { session } = server.client;
  try {
    print((await session.makeLink(token === undefined ? { isAdmin: admin } : { token })).url);
  } catch (error) {
    const isForSelf = token === undefined && admin;
    if (!isForSelf || !(error instanceof ApiError) || error.status !== 403) throw error;
    // This refuses a token that does not open the page at all.
    await session.get();
    print(server.address.url);
    say("Sign in there with your token, which may not make links.");
  }
  return EXIT.ok;
}
