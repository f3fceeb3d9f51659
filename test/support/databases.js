// Real database servers, each in a temporary folder and on a free port of the loopback.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import mysql from "mysql2/promise";
import pg from "pg";
import { works } from "./programs.js";
import { tempDir } from "./tenax.js";
import { until } from "./wait.js";

export const PASSWORD = "pass#word-5e1c";

// Debian keeps the servers off the usual PATH.
const versions = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql") : [];
const folders = [...versions.map((version) => `/usr/lib/postgresql/${version}/bin`), "/usr/sbin"];
const program = (name) => folders.map((folder) => join(folder, name)).find((path) => existsSync(path)) ?? name;

export const hasPostgres = () => works(program("postgres"), "--version");
export const hasMariadb = () => works(program("mariadbd"), "--version");

async function start({ prepare, serve, stopSignal, connect }) {
  const folder = tempDir();
  // Neither server runs as root.
  const idOf = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  const options = { cwd: folder, ...(process.getuid() === 0 && { uid: idOf("-u"), gid: idOf("-g") }) };
  if (options.uid) chownSync(folder, options.uid, options.gid);
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const [setUp, ...setUpArgs] = prepare(join(folder, "data"));
  await promisify(execFile)(program(setUp), setUpArgs, options);
  const [name, ...args] = serve(join(folder, "data"), port);
  const server = spawn(program(name), args, { ...options, stdio: "ignore" });
  const closed = once(server, "close");
  const admin = await until(name, () => {
    if (server.exitCode !== null) throw new Error(`${name} exited with ${server.exitCode}.`);
    return connect(port, join(folder, "data")).catch(() => undefined);
  });
  return {
    folder,
    port,
    admin,
    async stop() {
      await admin.end();
      server.kill(stopSignal);
      await closed;
      rmSync(folder, { recursive: true });
    },
  };
}

const urlOf = (scheme, port, database) =>
  `${scheme}://owner:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${database}`;

/** The account of `url` may do everything, so that only Tenax keeps it from writing. */
export async function startPostgres() {
  const server = await start({
    prepare: (data) => [
      "initdb",
      data,
      "-U",
      "admin",
      "--no-sync",
      "--no-locale",
      "-E",
      "UTF8",
      "--auth-host=scram-sha-256",
    ],
    serve: (data, port) => ["postgres", "-D", data, "-k", data, "-h", "127.0.0.1", "-p", `${port}`, "-F"],
    stopSignal: "SIGINT",
    async connect(port, host) {
      const client = new pg.Client({ host, port, user: "admin", database: "postgres" });
      await client.connect();
      return client;
    },
  });
  await server.admin.query(`CREATE USER owner SUPERUSER PASSWORD '${PASSWORD}'`);
  return { ...server, url: urlOf("postgres", server.port, "postgres") };
}

export async function startMariadb() {
  const common = (data) => ["--no-defaults", `--datadir=${data}`, "--innodb-log-file-size=4M"];
  const server = await start({
    prepare: (data) => [
      "mariadb-install-db",
      ...common(data),
      "--auth-root-authentication-method=normal",
      "--skip-test-db",
    ],
    serve: (data, port) => [
      "mariadbd",
      ...common(data),
      `--socket=${data}/socket`,
      "--bind-address=127.0.0.1",
      `--port=${port}`,
    ],
    stopSignal: "SIGKILL",
    connect: (_, data) =>
      mysql.createConnection({ socketPath: `${data}/socket`, user: "root", multipleStatements: true }),
  });
  await server.admin.query(
    `CREATE DATABASE shop CHARACTER SET utf8mb4; USE shop; GRANT ALL ON *.* TO owner@'%' IDENTIFIED BY '${PASSWORD}'`,
  );
  return { ...server, url: urlOf("mysql", server.port, "shop") };
}
