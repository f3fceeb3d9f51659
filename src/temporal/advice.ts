/** By what gRPC, OpenSSL or Temporal said. */
const FIXES: [cause: RegExp, fix: string][] = [
  [/ECONNREFUSED|Connection ?refused|ENOTFOUND|Name resolution/i, "Start it, or correct TEMPORAL_ADDRESS."],
  [/UNAUTHENTICATED|PERMISSION_DENIED/, "Set TEMPORAL_API_KEY to a key that may use the namespace."],
  [/namespace.*not found/i, "Create the namespace, or correct TEMPORAL_NAMESPACE."],
  [/altnames/i, "Set TEMPORAL_TLS_SERVER_NAME to a name in its certificate."],
  [
    /self.signed|unable to (verify|get)/i,
    "Set TEMPORAL_TLS_SERVER_CA_CERT_PATH to the authority that signed its certificate.",
  ],
  [/wrong version number/i, "It does not speak TLS. Set TEMPORAL_TLS to false."],
  [/key values mismatch|PEM routines|DECODER routines/i, "Give the client's certificate and its own key, in PEM."],
];

/** What to do about a failure to connect. A server that hangs up gives no reason, so the likely one is named. */
export function adviceOn(cause: string, { tls }: { tls?: unknown }): string {
  const guess = tls
    ? "If it wants mutual TLS, check TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH."
    : "If it speaks TLS, set TEMPORAL_TLS to true.";
  return FIXES.find(([pattern]) => pattern.test(cause))?.[1] ?? `Check TEMPORAL_ADDRESS. ${guess}`;
}
