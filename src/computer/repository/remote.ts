// Git's way to a URL: under the task's network rules, never asking for a password, and within a time and a size.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { MAX_REPOSITORY_BYTES } from "../../core/repository.js";
import { createRedactor } from "../../core/secrets.js";
import { formatBytes } from "../../core/text.js";
import { Blocked, Egress } from "../../network/egress.js";
import type { Policy } from "../../network/policy.js";
import { trustVariables, writeTrust } from "../trust.js";
import { GitFailure, type GitOptions, git, withTempDir } from "./git.js";
import { badRepo, type Remote } from "./source.js";

const ANSWER_SECONDS = 20;
/** Less than clients commonly wait for an answer. */
const CLONE_SECONDS = 240;
const GIVES_LOGIN = `!f() { printf 'username=%s\\npassword=%s\\n' "$TENAX_USERNAME" "$TENAX_PASSWORD"; }; f`;

export async function checkRemote(remote: Remote, policy: Policy): Promise<void> {
  await reach(remote, policy, (options) =>
    within(ANSWER_SECONDS, ({ signal }) => git(["ls-remote", "--", remote.url, "HEAD"], { ...options, signal })),
  );
}

export async function cloneRemote(remote: Remote, policy: Policy, target: string): Promise<void> {
  await reach(remote, policy, (options) => clone([], remote.url, target, options));
}

/** The objects are sent, never linked, so the clone shares no file with its origin. */
export function clone(flags: string[], url: string, target: string, options: GitOptions): Promise<Buffer> {
  return within(CLONE_SECONDS, (controller) => {
    const { signal } = controller;
    const watchSize = async () => {
      do await sleep(1000, undefined, { signal });
      while ((await sizeOf(target)) <= MAX_REPOSITORY_BYTES);
      controller.abort(new GitFailure(`it is over the limit of ${formatBytes(MAX_REPOSITORY_BYTES)}.`));
    };
    watchSize().catch(() => {});
    const args = ["clone", "--quiet", "--no-local", "--template=", "--origin=origin", ...flags, "--", url, target];
    return git(args, { ...options, signal });
  });
}

const sizeOf = (folder: string) =>
  new Promise<number>((resolve) =>
    execFile("du", ["-sk", folder], (_, output) => resolve((Number.parseInt(output, 10) || 0) * 1024)),
  );

async function within<T>(seconds: number, work: (controller: AbortController) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(new GitFailure(`it took more than ${seconds} s.`)), seconds * 1000);
  return work(controller).finally(() => {
    clearTimeout(timer);
    controller.abort();
  });
}

async function reach(remote: Remote, policy: Policy, use: (options: GitOptions) => Promise<unknown>): Promise<void> {
  const { protocol, url, destination, login } = remote;
  let trouble: string | undefined;
  try {
    if (protocol === "http" || protocol === "https") {
      const onTrouble = (text: string) => {
        trouble = text;
      };
      return await throughProxy(remote, policy, onTrouble, use);
    }
    // A name that is not found may be one of ssh's own, so git has the last word on it.
    if (destination) await new Egress(policy).check(destination, false).catch(rethrowBlocked);
    await use({ asUser: true, env: { GIT_ALLOW_PROTOCOL: protocol } });
  } catch (error) {
    if (!(error instanceof GitFailure || error instanceof Blocked)) throw error;
    const cause = /could not read (Username|Password)|Authentication failed/.test(error.message)
      ? `it ${login ? "refused the login" : "asks for a login"}. Put a token in the URL, or clone it yourself and give the folder.`
      : (trouble ?? error.message);
    throw badRepo(createRedactor([login?.username, login?.password])(`${url} cannot be cloned: ${cause}`));
  }
}

function rethrowBlocked(error: unknown): void {
  if (error instanceof Blocked) throw error;
}

/** Every connection is checked, so a redirect leads nowhere that the URL itself could not. */
async function throughProxy(
  { url, login }: Remote,
  policy: Policy,
  onTrouble: (text: string) => void,
  use: (options: GitOptions) => Promise<unknown>,
): Promise<void> {
  const { TaskProxy } = await import("../../network/proxy.js");
  const token = randomUUID();
  const proxy = new TaskProxy({ policy: { ...policy, secrets: [] }, token, needsPassword: true, onTrouble });
  const server = createServer((socket) => proxy.accept(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `http://tenax:${token}@127.0.0.1:${(server.address() as AddressInfo).port}`;
  const config = Object.entries({
    "http.proxy": address,
    [`http.${url}.proxy`]: address,
    "http.proxyAuthMethod": "basic",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
    // The empty helper keeps the user's own from storing the login.
    ...(login && { "credential.helper": "", [`credential.${new URL(url).origin}.helper`]: GIVES_LOGIN }),
  });
  await withTempDir(async (trust) => {
    const hasAuthorities = policy.certificates.length > 0;
    if (hasAuthorities) await writeTrust(trust, policy.certificates);
    const env = {
      ...{ GIT_ALLOW_PROTOCOL: "http:https", no_proxy: "", NO_PROXY: "" },
      ...(hasAuthorities && trustVariables(trust)),
      ...(login && { TENAX_USERNAME: login.username, TENAX_PASSWORD: login.password }),
    };
    await use({ asUser: true, config, env });
  }).finally(() => {
    proxy.close();
    server.close();
  });
}
