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

export function readDatabases(file: LoadedFile, env: (name: string) => string | undefined): Database[] {
  return Object.entries(file.values.databases).map(([name, { url: given, url_env: variable }]) => {
    // No message quotes the URL, which holds the password.
    const fault = (text: string) => new SetupError(`${file.placeOf("databases", name)}: databases.${name} ${text}`);
    if ((given === undefined) === (variable === undefined)) throw fault("must have one of url and url_env.");
    const url = variable ? env(variable) : given;
    if (variable && !url) throw fault(`needs the variable ${variable}. Export it.`);
    const kind = url && URL.canParse(url) && !url.includes("#") && KINDS[new URL(url).protocol];
    if (kind) return { name, kind, url };
    throw fault(
      "needs a URL such as postgres://user:password@host/database or mysql://user:password@host/database. In a password, write # as %23, / as %2F and ? as %3F.",
    );
  });
}

/** As written, and as the server is sent them. */
export function passwordsOf({ url }: Database): string[] {
  const { password, searchParams } = new URL(url);
  return [password, unescapeUrl(password), ...searchParams.getAll("password")];
}
