// One running Playwright MCP server, and its answers taken apart.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { Launch } from "../../computer/computer.js";
import { messageOf } from "../../core/errors.js";
import { type JsonObject, objectsOf, textOf } from "../../core/json.js";
import { oneLine } from "../../core/text.js";
import { VERSION } from "../../settings/version.js";

const CALL_MS = 60_000;

export interface Answer {
  /** By heading: Error, Result, Page, Open tabs, Modal state, Snapshot, Events. */
  sections: Map<string, string>;
  image?: Buffer;
}

/** The browser died or hung, and is closed. */
export class BrowserLost extends Error {}

export class Playwright {
  isClosed = false;
  private readonly client = new Client({ name: "tenax", version: VERSION });
  private complaints = "";

  static async start({ argv: [command = "", ...args], env }: Launch, signal: AbortSignal): Promise<Playwright> {
    const server = new Playwright();
    const transport = new StdioClientTransport({ command, args, env, cwd: "/", stderr: "pipe" });
    transport.stderr?.on("data", (bytes) => {
      server.complaints = `${server.complaints}${bytes}`.slice(-600);
    });
    server.client.onclose = () => {
      server.isClosed = true;
    };
    await server.client.connect(transport, { signal }).catch(async (error) => {
      await server.close();
      throw new Error(`The browser did not start: ${oneLine(server.complaints || messageOf(error), 600)}`);
    });
    return server;
  }

  async call(tool: string, args: JsonObject, signal: AbortSignal): Promise<Answer> {
    const { content } = await this.client
      .callTool({ name: `browser_${tool}`, arguments: args }, undefined, { signal, timeout: CALL_MS })
      .catch(async (error) => {
        await this.close();
        signal.throwIfAborted();
        throw new BrowserLost(
          /timed out/i.test(messageOf(error))
            ? `did not answer in ${CALL_MS / 1000} s`
            : "stopped, perhaps because the page is too large",
        );
      });
    const blocks = objectsOf(content);
    const [, ...parts] = blocks
      .map(({ text }) => textOf(text))
      .join("\n")
      .split(/^### (.*)\n?/m);
    const sections = new Map<string, string>();
    for (let at = 0; at < parts.length; at += 2) sections.set(parts[at] ?? "", parts[at + 1]?.trim() ?? "");
    const image = blocks.find(({ type }) => type === "image");
    return { sections, image: image && Buffer.from(textOf(image.data), "base64") };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.client.close();
  }
}
