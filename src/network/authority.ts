// The gateway's own certificate authority. Only sandboxes trust it, and it signs only for hosts that secrets are bound to.
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { createSecureContext, type SecureContext } from "node:tls";
import forge from "node-forge";
import { isAddress } from "../core/hosts.js";

const { pki } = forge;
const DAY_MS = 86_400_000;
const NAME = [{ name: "commonName", value: "Tenax sandbox gateway" }];

function draft(key: forge.pki.rsa.PrivateKey, days: number): forge.pki.Certificate {
  const certificate = pki.createCertificate();
  certificate.publicKey = pki.rsa.setPublicKey(key.n, key.e);
  certificate.serialNumber = `01${randomBytes(15).toString("hex")}`;
  certificate.validity.notBefore = new Date(Date.now() - DAY_MS);
  certificate.validity.notAfter = new Date(Date.now() + days * DAY_MS);
  certificate.setIssuer(NAME);
  return certificate;
}

/** Its key and then its certificate, in PEM. */
export function newAuthority(): string {
  const keyPem = String(
    generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" }),
  );
  const key = pki.privateKeyFromPem(keyPem);
  const certificate = draft(key, 20 * 365);
  certificate.setSubject(NAME);
  certificate.setExtensions([
    { name: "basicConstraints", cA: true, critical: true },
    { name: "keyUsage", keyCertSign: true, critical: true },
    { name: "subjectKeyIdentifier" },
  ]);
  certificate.sign(key, forge.md.sha256.create());
  return keyPem + pki.certificateToPem(certificate);
}

export function contextFor(authority: string, hosts: string[]): SecureContext {
  const keyPem = authority.slice(0, authority.indexOf("-----BEGIN CERTIFICATE"));
  const key = pki.privateKeyFromPem(keyPem);
  const certificate = draft(key, 365);
  certificate.setSubject([{ name: "commonName", value: "A host that has a secret" }]);
  certificate.setExtensions([
    { name: "extKeyUsage", serverAuth: true },
    {
      name: "subjectAltName",
      altNames: hosts.map((host) => (isAddress(host) ? { type: 7, ip: host } : { type: 2, value: host })),
    },
    { name: "authorityKeyIdentifier", keyIdentifier: true },
  ]);
  certificate.sign(key, forge.md.sha256.create());
  return createSecureContext({ key: keyPem, cert: pki.certificateToPem(certificate) });
}
