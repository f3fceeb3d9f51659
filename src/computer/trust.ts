// The authorities that programs in a box trust: the usual ones, the company's, and the gateway's if there are secrets.
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { rootCertificates } from "node:tls";

const VARIABLES = [
  "SSL_CERT_FILE",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "PIP_CERT",
  "NODE_EXTRA_CA_CERTS",
];

export async function writeTrust(folder: string, certificates: string[]): Promise<void> {
  const digits = certificates.map((pem) => pem.replace(/-----[A-Z ]+-----|\s/g, ""));
  const policy = JSON.stringify({ CACertificates: digits });
  const path = join(folder, "policies", "tenax.json");
  if (existsSync(path) && (await readFile(path, "utf8")) === policy) return;
  await mkdir(join(folder, "policies"), { recursive: true });
  await writeFile(join(folder, "ca.pem"), [...rootCertificates, ...certificates, ""].join("\n"));
  await writeFile(path, policy);
}

/** `folder` is as the box sees it. */
export function trustVariables(folder: string): Record<string, string> {
  return Object.fromEntries(VARIABLES.map((name) => [name, `${folder}/ca.pem`]));
}
