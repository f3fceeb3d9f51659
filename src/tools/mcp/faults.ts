// The ways in which a request to a server can fail, by what that means for the caller.
import { formatBytes } from "../../core/text.js";

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
export const TOO_LARGE = `it sent a message of over ${formatBytes(MAX_MESSAGE_BYTES)}`;

/** The request was turned away, because its session is gone. It can be sent again in a new one. */
export class SessionGone extends Error {}

/** The request went out and no answer came, so it may have been carried out. */
export class NoAnswer extends Error {}

/** The server wants credentials that Tenax does not have. */
export class NotAllowed extends Error {}

/** The server did not start or answer in time. */
export class TooSlow extends Error {}
