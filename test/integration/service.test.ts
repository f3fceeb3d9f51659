// No service is ever enabled here: systemctl and loginctl are stand-ins that write down what they are asked.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { environmentFileOf, launchd } from "../../src/setup/service-units.js";
import { testAlone } from "../support/fixtures.js";
import { hasPython, works } from "../support/programs.js";
import { API_KEY, TOKEN } from "../support/tenax.js";

const test = testAlone.skipIf(process.platform !== "linux");
const ODD = `a "b" $HOME \\n \`c\` 'd' %h\nsecond line`;

function user(tenax, script = "") {
  const [bin, log, home] = ["bin", "calls", "my 100% home"].map((name) => join(tenax.home, name));
  for (const folder of [bin, home]) mkdirSync(folder);
  for (const name of ["systemctl", "loginctl"])
    writeFileSync(join(bin, name), `#!/bin/sh\necho ${name} "$@" >> ${log}\n${script}`, { mode: 0o755 });
  const cache = tenax.env.TENAX_CACHE ?? join(tenax.env.HOME, ".cache/tenax");
  Object.assign(tenax.env, {
    HOME: tenax.home,
    TENAX_HOME: home,
    TENAX_CACHE: cache,
    PATH: `${bin}:${process.env.PATH}`,
  });
  const units = join(tenax.home, ".config/systemd/user");
  return { home, units, path: join(units, "tenax.service"), calls: () => readFileSync(log, "utf8") };
}

test("the unit alone brings back the same home and settings, and holds no key", async ({ tenax }) => {
  const { home, path, calls } = user(tenax);
  writeFileSync(join(tenax.home, "own.toml"), '[secrets.mine]\nenv = "MY_OWN"\nhosts = ["example.com"]');
  const env = { TENAX_CONFIG: "own.toml", MY_OWN: "a-value-of-my-own", UNRELATED_TOKEN: "not-for-tenax" };
  const service = (...args) => tenax.command(["service", ...args], { env, cwd: tenax.home }).done;
  const printed = await service("install", "--print");
  expect([existsSync(path), readdirSync(home)]).toEqual([false, []]);
  const installed = await service("install");
  expect(installed.stdout).toContain("enabled and started");
  const unit = readFileSync(path, "utf8");
  expect(unit).toBe(printed.stdout);
  expect(unit).toContain("KillMode=process");
  for (const key of [API_KEY, TOKEN, env.MY_OWN]) expect(unit + installed.stdout + printed.stderr).not.toContain(key);
  expect(calls()).toMatch(/daemon-reload\n.* enable tenax.service\n.* restart tenax.service\nloginctl .*enable-linger/);
  if (works("systemd-analyze", "--version")) {
    const { status, stderr } = spawnSync("systemd-analyze", ["verify", path], { encoding: "utf8" });
    expect([status, stderr.match(/.*tenax\.service.*/g)]).toEqual([0, null]);
  }

  const setting = (name) => new RegExp(`^${name}=(.*)`, "m").exec(unit)[1].replaceAll("%%", "%");
  const file = setting("EnvironmentFile");
  expect(unit).toContain("my 100%% home/service.env");
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, "utf8")).not.toContain("UNRELATED");
  const line = `set -a; . "$0"; export ${setting("Environment")}; cd /; exec ${setting("ExecStart")}`;
  const server = tenax.spawn(["env", "-i", `HOME=${tenax.home}`, "/bin/sh", "-c", line, file]);
  await server.said(/Home +.*my 100% home/);
  const { prompt, requests } = tenax.model.script({ root: [`It is ${env.MY_OWN}.`] });
  expect((await tenax.cli("run", prompt)).stdout).toBe("It is [redacted].\n");
  expect(requests[0].headers.authorization).toBe(`Bearer ${API_KEY}`);

  await service("uninstall");
  expect(calls()).toContain("disable --now tenax.service");
  expect([path, file].filter(existsSync)).toEqual([]);
});

test("where systemd does not answer the commands are printed, and each home has its own unit", async ({ tenax }) => {
  const { units } = user(tenax, "echo Failed to connect to bus >&2; exit 1");
  const { stdout } = await tenax.cli("service", "install");
  expect(stdout).toMatch(
    /not started .*Failed to connect.*systemctl --user enable tenax.service.*loginctl enable-linger/s,
  );
  const second = (verb) => tenax.command(["service", verb], { env: { TENAX_HOME: join(tenax.home, "second") } }).done;
  expect((await second("uninstall")).stderr).toContain("No service is installed");
  await second("install");
  await tenax.cli("service", "install");
  expect(readdirSync(units).sort()).toEqual([expect.stringMatching(/^tenax-\w{8}\.service$/), "tenax.service"]);
  await second("uninstall");
  expect(readdirSync(units)).toEqual(["tenax.service"]);
});

testAlone.skipIf(!hasPython())("launchd's agent is a property list whose command gets the variables", ({ tenax }) => {
  const home = join(tenax.home, "a <b> & $c");
  const environmentFile = `${home}.env`;
  writeFileSync(environmentFile, environmentFileOf({ ODD }));
  const command = [process.execPath, "-p", "process.env.ODD"];
  const input = launchd().unit("tenax", { command, home, environmentFile, logFile: "/log" });
  const reading = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
  const plist = JSON.parse(execFileSync("python3", ["-c", reading], { input }));
  expect(plist).toMatchObject({
    KeepAlive: true,
    AbandonProcessGroup: true,
    EnvironmentVariables: { TENAX_HOME: home },
  });
  const [program, ...args] = plist.ProgramArguments;
  expect(execFileSync(program, args, { env: {}, encoding: "utf8" })).toBe(`${ODD}\n`);
});
