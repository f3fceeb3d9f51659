// [databases.NAME]: the connections that `sql` and `chart` may read.
import { unescape as unescapeUrl } from "node:querystring";
import { SetupError } from "../core/errors.js";
import type { LoadedFile } from "./file.js";

export interface Database {
  name: string;
  kind: "PostgreSQL" | "MySQL";
  url: string;
}

const KINDS: Record<string, Database["kind"]> = {
  "postgres:": "PostgreSQL",
  "postgresql:": "PostgreSQL",
  "mysql:": "MySQL",
  "mariadb:": "MySQL",
};

const ESCAPES = "In a password, write # as %23, / as %2F and ? as %3F.";

const kindOf = (url: string) => URL.canParse(url) && !url.includes("#") && KINDS[new URL(url).protocol];

/** Of the database that holds the journal. */
export function parseDatabaseUrl(url: string | undefined): string | undefined {
  // An @ after the host is the end of a password that was cut short, which messages would then show.
  if (url === undefined || (kindOf(url) === "PostgreSQL" && !/\/\/[^@]*:\d*[/?][^=]*@/.test(url))) return url;
  throw new SetupError(`TENAX_DATABASE_URL must be a URL such as postgres://user:password@host/database. ${ESCAPES}`);
}

export function readDatabases(file: LoadedFile, env: (name: string) => string | undefined): Database[] {
  return Object.entries(file.values.databases).map(([name, { url: given, url_env: variable }]) => {
    // No message quotes the URL, which holds the password.
    const fault = (text: string) => new SetupError(`${file.placeOf("databases", name)}: databases.${name} ${text}`);
    if ((given === undefined) === (variable === undefined)) throw fault("must have one of url and url_env.");
    const url = variable ? env(variable) : given;
    if (variable && !url) throw fault(`needs the variable ${variable}. Export it.`);
    const kind = url && kindOf(url);
    if (kind) return { name, kind, url };
    throw fault(
      `needs a URL such as postgres://user:password@host/database or mysql://user:password@host/database. ${ESCAPES}`,
    );
  });
}

/** As written, and as the server is sent them. */
export function passwordsOf({ url }: Pick<Database, "url">): string[] {
  const { password, searchParams } = new URL(url);
  return [password, unescapeUrl(password), ...searchParams.getAll("password")];
}
