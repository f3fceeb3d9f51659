// What a server returns, as an observation. No base64 reaches the model as text.
import { isDeepStrictEqual } from "node:util";
import { sha256 } from "../../computer/hash.js";
import type { Workspace } from "../../computer/workspace.js";
import { messageOf } from "../../core/errors.js";
import { type Image, MAX_IMAGE_BYTES, mediaTypeOf, TOO_LARGE_TO_SHOW } from "../../core/images.js";
import { type JsonObject, objectOf, textOf, tryParseJson } from "../../core/json.js";
import { clip, formatBytes, oneLine, paragraphs } from "../../core/text.js";
import type { Observation } from "../tool.js";

const MAX_IMAGES = 8;
const MAX_FILES = 100;
const EXTENSIONS: JsonObject = { mpeg: "mp3", jpeg: "jpg", plain: "txt", "svg+xml": "svg", gzip: "gz" };

export async function observe(result: JsonObject, workspace: Workspace): Promise<Observation> {
  const blocks = [result.content ?? []]
    .flat()
    .map((each) => (typeof each === "string" ? { text: each } : objectOf(each)));
  const images: Image[] = [];
  let files = 0;
  const save = async (base64: string, { mimeType, uri }: JsonObject) => {
    if (++files > MAX_FILES) return files === MAX_FILES + 1 ? `[Files after the first ${MAX_FILES} are left out.]` : "";
    const bytes = Buffer.from(base64.replace(/^data:[^,]{0,100},/, ""), "base64");
    const mediaType = mediaTypeOf(bytes);
    const type = mediaType ?? (oneLine(textOf(mimeType), 100) || "binary data");
    const name = `mcp/${sha256(base64).slice(0, 12)}.${extensionOf(type, textOf(uri))}`;
    const isTooLarge = mediaType && bytes.length > MAX_IMAGE_BYTES;
    if (mediaType && !isTooLarge && images.length < MAX_IMAGES) images.push({ name, mediaType, bytes });
    const where = await workspace.write(name, bytes).then(
      () => `is saved as ${name}`,
      (error) => `could not be saved: ${messageOf(error)}`,
    );
    return `[${type}, ${formatBytes(bytes.length)}, ${where}${isTooLarge ? `. It ${TOO_LARGE_TO_SHOW}` : ""}]`;
  };
  const parts: string[] = [];
  for (const block of blocks) {
    const inner = block.type === "resource" ? objectOf(block.resource) : block;
    const base64 = inner.blob ?? (block.type === "image" || block.type === "audio" ? block.data : undefined);
    const heading = block.type === "resource" ? `[Resource ${oneLine(textOf(inner.uri), 300)}]\n` : "";
    if (typeof base64 === "string") parts.push(heading + (await save(base64, inner)));
    else if (typeof inner.text === "string") parts.push(heading + inner.text);
    else if (block.type === "resource_link") parts.push(`[A link to the resource ${describeResource(block)}]`);
    else parts.push(`[Content of an unknown kind: ${clip(JSON.stringify(block), 1000)}]`);
  }
  const data = result.structuredContent ?? result.toolResult;
  const text = paragraphs(parts.filter(Boolean).join("\n\n"), adds(data, blocks) && JSON.stringify(data));
  return { text: text.trim() ? text : "The server returned nothing.", isError: result.isError === true, images };
}

export function describeResource({ uri, uriTemplate, name, title, mimeType, description }: JsonObject): string {
  const traits = [title ?? name, mimeType].map(textOf).filter(Boolean).join(", ");
  return `${textOf(uri ?? uriTemplate)}${traits && ` (${traits})`}${description ? `: ${oneLine(textOf(description), 200)}` : ""}`;
}

/** Whether structured content says something that the blocks do not. Most servers send the same in both. */
function adds(data: unknown, blocks: JsonObject[]): boolean {
  if (data === undefined || data === null) return false;
  const texts = blocks.flatMap(({ text }) => (typeof text === "string" ? text : []));
  // SDKs wrap what is not an object in one, under a single key.
  const values = Object.values(objectOf(data));
  const forms = values.length === 1 ? [data, values[0]] : [data];
  const parsed = texts.map((text) => tryParseJson(text) ?? text);
  const said = [...texts, ...parsed, ...(blocks.length > 0 ? [texts, parsed, blocks] : [])];
  return !forms.some((form) => said.some((each) => isDeepStrictEqual(each, form)));
}

function extensionOf(type: string, uri: string): string {
  const subtype = /\/(?:x-)?([\w+.-]+)/.exec(type)?.[1] ?? "";
  const ofUri = /\/[^/?#]+\.([a-z\d]{1,5})$/i.exec(uri.slice(-200))?.[1];
  return textOf(EXTENSIONS[subtype]) || (/^[a-z\d]{1,5}$/.test(subtype) ? subtype : (ofUri ?? "bin"));
}
