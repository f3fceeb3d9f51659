// A new monitor's secrets are filled in only for hosts that they are bound to.
import { Refusal } from "../../core/errors.js";
import { type Destination, plainHost } from "../../core/hosts.js";
import { fillSecrets, mentionsSecret } from "../../network/secrets.js";
import type { Secret } from "../../settings/network.js";
import type { Values } from "./form.js";
import type { FormField } from "./shapes.js";

/** The prefixes of the fields for a jump host, such as sshHost and sshPassword. */
const JUMPS = ["ssh", "proxy"];

export function withSecrets(form: FormField[], values: Values, secrets: Secret[]): Values {
  const holders = form.filter(({ field }) => mentionsSecret(values[field] ?? ""));
  if (holders.length === 0) return values;
  // A JDBC URL, for one, wins over the host.
  const detour = Object.keys(values).find(
    (name) => /ur[li]_*$|address|endpoint/i.test(name) && /^[a-z][\w+.-]*:|^\/\/|^[^/]*@/i.test(values[name] ?? ""),
  );
  if (detour || !values.host)
    throw new Refusal(
      "invalid",
      `A secret goes only to the monitor's host. Give host${detour ? `, and no address in ${detour}` : ""}.`,
    );

  const destination = (host = "", port = "", isPlain = false): Destination => ({
    host: plainHost(host),
    port: Number(port),
    isPlain,
  });
  const target = destination(values.host, values.port, values.ssl === "false");
  const jumps = JUMPS.filter((prefix) => values[`${prefix}Host`]).map((prefix) => ({
    prefix,
    to: destination(values[`${prefix}Host`], values[`${prefix}Port`]),
  }));
  const filled = holders.map(({ field, type }) => {
    const encode = type === "key-value" ? (text: string) => JSON.stringify(text).slice(1, -1) : undefined;
    const fill = (to: Destination) => fillSecrets(values[field] ?? "", secrets, to, encode);
    const own = jumps.find(({ prefix }) => field.startsWith(prefix));
    if (own) return [field, fill(own.to)];
    // A jump host can read what passes through it.
    for (const { to } of jumps) fill(to);
    return [field, fill(target)];
  });
  return { ...values, ...Object.fromEntries(filled) };
}
