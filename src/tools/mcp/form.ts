// The fields that a server asks for, and a person's words as their values.
import { z } from "zod";
import { isObject, type JsonObject, objectOf, objectsOf, textOf, tryParseJson } from "../../core/json.js";
import { oneLine } from "../../core/text.js";

export interface Field {
  name: string;
  isRequired: boolean;
  schema: JsonObject;
  choices: { value: unknown; label: string }[];
}

export const YES = /^(y|yes|true|ok|okay|sure|done|accept|approved?|confirm(ed)?|是的?|好的?|确认|同意)[.!。]?$/i;
export const NO = /^(n|no|false|deny|否|不是?|不要)[.!。]?$/i;
const MAX_FIELDS = 50;
const KINDS: JsonObject = { boolean: "yes or no", integer: "a whole number", number: "a number", array: "a list" };

export function fieldsOf({ properties, required }: JsonObject): Field[] {
  return Object.entries(objectOf(properties))
    .slice(0, MAX_FIELDS)
    .map(([name, given]) => {
      // Python writes an optional field as a choice between its type and null.
      const real = objectsOf(objectOf(given).anyOf).filter(({ type }) => type !== "null");
      const { anyOf: _, ...rest } = objectOf(given);
      const schema = real.length === 1 ? { ...rest, ...real[0] } : objectOf(given);
      const choices = choicesOf(schema.type === "array" ? objectOf(schema.items) : schema);
      return { name, schema, choices, isRequired: Array.isArray(required) && required.includes(name) };
    });
}

function choicesOf({ enum: values, enumNames, oneOf, anyOf }: JsonObject): Field["choices"] {
  const labels = Array.isArray(enumNames) ? enumNames : [];
  if (Array.isArray(values)) return values.map((value, index) => ({ value, label: String(labels[index] ?? value) }));
  const options = objectsOf(oneOf ?? anyOf).filter((option) => "const" in option);
  return options.map((option) => ({ value: option.const, label: String(option.title ?? option.const) }));
}

export function describeField({ name, isRequired, schema, choices }: Field): string {
  const { type, format, minimum, maximum, description, title } = schema;
  const labelOf = (value: unknown) => choices.find((choice) => choice.value === value)?.label ?? String(value);
  const traits = [
    choices.length > 0
      ? `${type === "array" ? "any" : "one"} of ${choices.map(({ label }) => label).join(", ")}`
      : (KINDS[String(type)] ?? format ?? "text"),
    minimum !== undefined && `at least ${minimum}`,
    maximum !== undefined && `at most ${maximum}`,
    (schema.default ?? undefined) !== undefined
      ? `default ${[schema.default].flat().map(labelOf).join(", ")}`
      : !isRequired && "optional",
  ];
  const about = textOf(description) || (plain(textOf(title)) === plain(name) ? "" : textOf(title));
  return oneLine(`- ${name} (${traits.filter(Boolean).join("; ")})${about && `: ${about}`}`, 600);
}

export function fillIn(fields: Field[], answer: string): { content: JsonObject } | { faults: string[] } {
  const pairs = pairsIn(answer, fields);
  if (!pairs) return { faults: ["it does not say which field it is for"] };
  const faults = pairs.flatMap(([name]) => (fieldNamed(name, fields) ? [] : `there is no field ${name}`));
  const content = new Map<string, unknown>();
  for (const field of fields) {
    const [, given] = pairs.findLast(([name]) => fieldNamed(name, fields) === field) ?? [];
    if ((given ?? "") === "") {
      if ((field.schema.default ?? undefined) !== undefined) content.set(field.name, field.schema.default);
      else if (field.isRequired) faults.push(`${field.name} is missing`);
      continue;
    }
    const value = typed(given, field, field.schema.type);
    const fault = faultOf(value, field);
    if (fault) faults.push(`${field.name}: ${fault}`);
    content.set(field.name, value);
  }
  return faults.length > 0 ? { faults } : { content: Object.fromEntries(content) };
}

function pairsIn(answer: string, fields: Field[]): [string, unknown][] | undefined {
  const json = tryParseJson(answer);
  if (isObject(json)) return Object.entries(json);
  const needed = fields.filter(({ isRequired, schema }) => isRequired && schema.default === undefined);
  if (needed.length === 0 && /^accept$/i.test(answer)) return [];
  // After a comma, an unknown name is part of a value. At the start of a line or after a semicolon, it is a slip.
  const starts = [
    ...answer.matchAll(/(^|[\n;；,，])[ \t-]*([\p{L}\p{N}_][\p{L}\p{N}_ .-]{0,60})[:=：](?!\/\/)/gu),
  ].filter(([, before = "", name = ""]) => fieldNamed(name, fields) || (fields.length > 1 && /[\n;；]/.test(before)));
  if (starts[0]?.index === 0) {
    const valueAt = (start: RegExpExecArray, next?: RegExpExecArray) =>
      answer
        .slice(start.index + start[0].length, next?.index)
        .trim()
        .replace(/[;,]$/, "");
    return starts.map((start, index) => [start[2]?.trim() ?? "", valueAt(start, starts[index + 1])]);
  }
  const [only, ...others] = fields.length === 1 ? fields : needed;
  return only && others.length === 0 && starts.length === 0 ? [[only.name, answer]] : undefined;
}

const plain = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");

function fieldNamed(given: string, fields: Field[]): Field | undefined {
  const isMeant = ({ name, schema }: Field) =>
    [name, textOf(schema.title)].some((each) => plain(each) === plain(given));
  return fields.find(({ name }) => name === given) ?? fields.find(isMeant);
}

function typed(given: unknown, field: Field, type: unknown): unknown {
  if (type === "array") {
    const list = typeof given === "string" ? (tryParseJson(given) ?? given.split(/\s*[,，、]\s*/)) : given;
    return [list].flat().map((item) => typed(item, field, objectOf(field.schema.items).type ?? "string"));
  }
  if (typeof given === "object") return given;
  const text = String(given);
  const choice =
    field.choices.find(({ value }) => String(value) === text) ??
    field.choices.find(({ value, label }) => [String(value), label].some((each) => plain(each) === plain(text)));
  if (choice) return choice.value;
  if (type === "boolean") return YES.test(text) || (NO.test(text) ? false : given);
  if (type === "number" || type === "integer") return /^[-+]?\d*\.?\d+(e[-+]?\d+)?$/i.test(text) ? Number(text) : given;
  return text;
}

function faultOf(value: unknown, { schema, choices }: Field): string | undefined {
  if (choices.length > 0 && ![value].flat().every((item) => choices.some((choice) => choice.value === item)))
    return `choose from ${choices.map(({ label }) => label).join(", ")}`;
  // A server's own pattern could stall the worker, and the server checks it anyway.
  const { type = "string", format, minimum, maximum, minLength, maxLength, minItems, maxItems } = schema;
  const limits = { type, format, minimum, maximum, minLength, maxLength, minItems, maxItems, items: {} };
  const issue = z.fromJSONSchema(limits as z.core.JSONSchema.JSONSchema).safeParse(value).error?.issues[0];
  return issue?.code === "invalid_type" ? `give ${KINDS[String(type)] ?? "a text"}` : issue?.message;
}
