// The files with which systemd and launchd start Tenax. They name the file with its keys, and hold none.
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import type { Environment } from "../settings/settings.js";

export interface Service {
  /** Node, Tenax and its arguments. */
  command: string[];
  home: string;
  environmentFile: string;
  logFile: string;
}

export interface ServiceManager {
  pathOf(name: string): string;
  unit(name: string, service: Service): string;
  /** How a unit spells this path, by which a home knows its own. */
  markOf(environmentFile: string): string;
  /** Each of these may fail, where the service is not there. */
  beforeStart(name: string): string[][];
  start(name: string): string[][];
  /** So that it starts before anybody logs in. */
  linger?: string[];
  stop(name: string): string[][];
  afterRemoval: string[][];
  whereLogs(name: string, service: Service): string;
}

/** The shell and systemd read this form alike. */
export function environmentFileOf(variables: Record<string, string>): string {
  const lines = Object.entries(variables).map(([name, value]) => `${name}="${value.replace(/["\\$`]/g, "\\$&")}"\n`);
  return lines.join("");
}

export function systemd(environment: Environment): ServiceManager {
  const folder = join(environment.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd", "user");
  const systemctl = (...words: string[]) => ["systemctl", "--user", ...words];
  const plain = (text: string) => text.replaceAll("%", "%%");
  const quoted = (text: string) => `"${plain(text).replace(/["\\]/g, "\\$&")}"`;
  // Variables are filled into arguments, and not into the program's own path.
  const word = (text: string, index: number) => quoted(index === 0 ? text : text.split("$").join("$$"));
  // This setting takes no quotes, and is a pattern.
  const markOf = (path: string) => `EnvironmentFile=${plain(path).replace(/[*?[\\]/g, "\\$&")}\n`;
  return {
    pathOf: (name) => join(folder, `${name}.service`),
    markOf,
    unit: (_name, { command, home, environmentFile }) => `[Unit]
Description=Tenax
StartLimitIntervalSec=0

[Service]
ExecStart=${command.map(word).join(" ")}
Environment=${quoted(`TENAX_HOME=${home}`)}
${markOf(environmentFile)}Restart=always
RestartSec=5
# Commands that tasks have started run on through a restart, and Tenax attaches to them again.
KillMode=process
# A command that runs out of memory must not take Tenax with it.
OOMPolicy=continue

[Install]
WantedBy=default.target
`,
    beforeStart: () => [],
    start: (name) => [
      systemctl("daemon-reload"),
      systemctl("enable", `${name}.service`),
      systemctl("restart", `${name}.service`),
    ],
    linger: ["loginctl", "--no-ask-password", "enable-linger", userInfo().username],
    stop: (name) => [systemctl("disable", "--now", `${name}.service`)],
    afterRemoval: [systemctl("daemon-reload")],
    whereLogs: (name) => `journalctl --user -u ${name}.service`,
  };
}

export function launchd(): ServiceManager {
  const domain = `gui/${userInfo().uid}`;
  const labelOf = (name: string) => `local.${name}`;
  const pathOf = (name: string) => join(homedir(), "Library", "LaunchAgents", `${labelOf(name)}.plist`);
  const string = (text: string) => `<string>${text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`)}</string>`;
  const stop = (name: string) => [["launchctl", "bootout", `${domain}/${labelOf(name)}`]];
  // launchd reads no file of variables, so a shell does.
  const loading = ["/bin/sh", "-c", 'set -a && . "$0" && exec "$@"'];
  return {
    pathOf,
    markOf: string,
    unit: (name, { command, home, environmentFile, logFile }) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(labelOf(name))}
  <key>ProgramArguments</key>
  <array>
    ${[...loading, environmentFile, ...command].map(string).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict><key>TENAX_HOME</key>${string(home)}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>AbandonProcessGroup</key><true/>
  <key>StandardOutPath</key>${string(logFile)}
  <key>StandardErrorPath</key>${string(logFile)}
</dict>
</plist>
`,
    beforeStart: stop,
    start: (name) => [["launchctl", "bootstrap", domain, pathOf(name)]],
    stop,
    afterRemoval: [],
    whereLogs: (_name, { logFile }) => logFile,
  };
}
