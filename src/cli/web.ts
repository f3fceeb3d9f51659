import { SetupError } from "../core/errors.js";
import type { Settings } from "../settings/settings.js";
import { findServer } from "./connection.js";
import { EXIT } from "./exit.js";
import { print } from "./terminal.js";

export async function printLink(
  settings: Settings,
  { admin, token }: { admin: boolean; token?: string },
): Promise<number> {
  const server = await findServer(settings);
  if (!server) throw new SetupError("Tenax is not running. Start it with `tenax serve`, which prints a link.");
  print((await server.client.session.makeLink(token === undefined ? { isAdmin: admin } : { token })).url);
  return EXIT.ok;
}
