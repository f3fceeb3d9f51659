// What a task's `repo` names.
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import { Refusal } from "../../core/errors.js";
import { type Destination, plainHost } from "../../core/hosts.js";
import { clip } from "../../core/text.js";

export interface Remote {
  protocol: "http" | "https" | "ssh" | "git" | "file";
  /** Without its password or token. */
  url: string;
  destination?: Destination;
  login?: { username: string; password: string };
}

const PORTS = { http: 80, https: 443, ssh: 22, git: 9418 };
const SCP_LIKE = /^(?:\w[\w.+-]*@)?(\w[\w.-]*):(?![:-]|\/\/)[^@\p{Cc}]+$/u;

export const badRepo = (why: string) => new Refusal("invalid", `repo: ${why}`);

export function parseSource(repo: string): { folder: string } | Remote {
  if (isAbsolute(repo)) return { folder: repo };
  const host = /^(https?|file):/i.test(repo) ? undefined : SCP_LIKE.exec(repo)?.[1];
  if (host) return { protocol: "ssh", url: repo, destination: { host: plainHost(host), port: PORTS.ssh } };
  const protocol = /^(https?|ssh|git|file):\/\//i.exec(repo)?.[1]?.toLowerCase() as Remote["protocol"] | undefined;
  const unusable = badRepo(
    `${JSON.stringify(clip(repo.replace(/^(\w+:\/\/)?.*@/s, "$1***@"), 200))} is neither an absolute path on the server nor an https, http, ssh, git or file URL.`,
  );
  if (!protocol || !URL.canParse(repo)) throw unusable;
  const url = new URL(repo);
  if (url.search || url.hash) throw badRepo("a git URL has no ? or # part. In a password, write them as %3F and %23.");
  try {
    if (protocol === "file") return { protocol, url: fileURLToPath(url) };
    const login = { username: decodeURIComponent(url.username), password: decodeURIComponent(url.password) };
    if (!/^[\w[]/.test(url.hostname) || /^-|\p{Cc}/u.test(login.username + login.password)) throw unusable;
    url.password = "";
    if (protocol !== "ssh") url.username = "";
    const destination = { host: plainHost(url.hostname), port: Number(url.port || PORTS[protocol]) };
    const hasLogin = protocol.startsWith("http") && Boolean(login.username || login.password);
    return { protocol, url: url.href, destination, login: hasLogin ? login : undefined };
  } catch {
    throw unusable;
  }
}
