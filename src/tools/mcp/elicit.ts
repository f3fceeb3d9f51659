// A server's request for input, put to a person as a question in plain text.
import type { ElicitResult } from "@modelcontextprotocol/sdk/types.js";
import { type JsonObject, objectOf, textOf } from "../../core/json.js";
import { clip, oneLine, paragraphs } from "../../core/text.js";
import { describeField, fieldsOf, fillIn, NO, YES } from "./form.js";

const MAX_TRIES = 5;
const MAX_MESSAGE_CHARS = 3000;
const DECLINE = /^(decline|拒绝)\W*$/i;
const CANCEL = /^(cancel|取消)\W*$/i;

export async function elicit(
  server: string,
  { mode, message, url, requestedSchema }: JsonObject,
  askPerson: (text: string) => Promise<string>,
): Promise<ElicitResult> {
  const isVisit = mode === "url";
  const page = URL.parse(textOf(url));
  if (isVisit && !/^https?:$/.test(page?.protocol ?? "")) return { action: "decline" };
  const fields = isVisit ? [] : fieldsOf(objectOf(requestedSchema));
  const how =
    fields.length > 1
      ? 'Answer "name: value", with a new line or ; between fields, or in JSON'
      : "Answer with the value";
  const asIs =
    fields.every((field) => !field.isRequired || field.schema.default !== undefined) && ', or "accept" to set nothing';
  const question = paragraphs(
    `The MCP server ${server} asks: ${clip(textOf(message), MAX_MESSAGE_CHARS)}`,
    isVisit &&
      `Open this page of ${page?.host}, if you trust it: ${page?.href}\n\nAnswer "done" when you have finished there, or "decline".`,
    fields.map(describeField).join("\n"),
    !isVisit && (fields.length > 0 ? `${how}${asIs || ""}. Or answer "decline".` : 'Answer "yes" or "no".'),
  );
  let fault = "";
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const answer = (
      await askPerson(paragraphs(fault && `That answer does not fit: ${oneLine(fault, 500)}.`, question))
    ).trim();
    if (CANCEL.test(answer)) return { action: "cancel" };
    if (DECLINE.test(answer) || (fields.length === 0 && NO.test(answer))) return { action: "decline" };
    if (fields.length === 0 && YES.test(answer)) return { action: "accept", ...(!isVisit && { content: {} }) };
    const filled = fields.length > 0 ? fillIn(fields, answer) : { faults: ["it is neither a yes nor a no"] };
    if ("content" in filled) return { action: "accept", content: filled.content as ElicitResult["content"] };
    fault = filled.faults.join("; ");
  }
  return { action: "cancel" };
}
