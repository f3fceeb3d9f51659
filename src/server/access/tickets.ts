// Leave to read one task's files for a while. A ticket is signed, so nothing is stored, and a new token ends them all.
import { createHmac, timingSafeEqual } from "node:crypto";

export interface Ticket {
  taskId: string;
  runsScripts: boolean;
  /** Of the named token that asked for it, with which it ends. */
  tokenId?: string;
  /** In milliseconds since 1970. */
  expiresAt: number;
}

const signed = (token: string, claim: string) =>
  `${claim}.${createHmac("sha256", token).update(`preview ${claim}`).digest("base64url")}`;

export const writeTicket = (token: string, ticket: Ticket): string =>
  signed(token, Buffer.from(JSON.stringify(ticket)).toString("base64url"));

/** `undefined` for one that is forged or has expired. */
export function readTicket(token: string, text: string): Ticket | undefined {
  const [claim = ""] = text.split(".");
  const [given, expected] = [Buffer.from(text), Buffer.from(signed(token, claim))];
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
  const ticket: Ticket = JSON.parse(Buffer.from(claim, "base64url").toString());
  return ticket.expiresAt > Date.now() ? ticket : undefined;
}
