/** Why a document gives no text. The message goes on from the file's name: "is encrypted. …". */
export class Unreadable extends Error {}

export const ENCRYPTED = "is encrypted. Ask the user for a copy without a password.";
