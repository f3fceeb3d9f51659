// Real database servers, each in a temporary folder and on a free port of the loopback.
import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import mysql from "mysql2/promise";
import pg from "pg";
import { freePort } from "../../dist/computer/ports.js";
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
  const port = await freePort(0);
  const [setUp, ...setUpArgs] = prepare(join(folder, "data"));
  await promisify(execFile)(program(setUp), setUpArgs, options);
  const [name, ...args] = serve(join(folder, "data"), port);
  let child;
  let closed;
  const server = {
    folder,
    port,
    get pid() {
      return child.pid;
    },
    /** After a kill, on the same port and data. */
    async start() {
      // Until the system has cleared the last one's processes away, a new one takes them for a running server.
      for (let tries = 1; ; tries++) {
        child = spawn(program(name), args, { ...options, stdio: "ignore" });
        closed = once(child, "close");
        const admin = await until(
          name,
          () => child.exitCode !== null || connect(port, join(folder, "data")).catch(() => {}),
        );
        if (admin !== true) return Object.assign(server, { admin: admin.on("error", () => {}) });
        if (tries === 50) throw new Error(`${name} exited with ${child.exitCode}.`);
        await sleep(100);
      }
    },
    /** SIGKILL for the server and the processes that serve its connections. */
    async kill() {
      if (!child.kill("SIGSTOP")) return;
      const { stdout } = spawnSync("pgrep", ["-P", `${child.pid}`], { encoding: "utf8" });
      for (const pid of stdout.match(/\d+/g) ?? []) process.kill(Number(pid), "SIGKILL");
      child.kill("SIGKILL");
      await closed;
    },
    async stop() {
      await server.admin.end();
      child.kill(stopSignal);
      await closed;
      rmSync(folder, { recursive: true });
    },
  };
  return server.start();
}

const urlOf = (scheme, port, database, user = "owner") =>
  `${scheme}://${user}:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${database}`;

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
  await server.admin.query(`CREATE USER tenax PASSWORD '${PASSWORD}'`);
  let made = 0;
  return Object.assign(server, {
    url: urlOf("postgres", server.port, "postgres"),
    /** Gives the URL of an empty one for a journal. As in production, it has a locale and its owner is no superuser. */
    async newDatabase(options = "LOCALE_PROVIDER icu ICU_LOCALE 'en-US'") {
      const name = `tenax_${++made}`;
      await server.admin.query(`CREATE DATABASE ${name} OWNER tenax TEMPLATE template0 ${options}`);
      return urlOf("postgres", server.port, name, "tenax");
    },
  });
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
