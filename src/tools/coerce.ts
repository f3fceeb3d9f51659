import { isObject, type JsonObject, objectsOf, tryParseJson } from "../core/json.js";

/** Mends the types that models get wrong, only where the schema leaves one reading. Validation comes after. */
export function coerce(value: unknown, schema: unknown): unknown {
  if (!isObject(schema)) return value;
  const options = Array.isArray(schema.type)
    ? schema.type.map((type) => ({ ...schema, type }))
    : objectsOf(schema.anyOf);
  if (options.length > 0) {
    const real = options.filter(({ type }) => type !== "null");
    return coerce(value, real.length === 1 ? real[0] : real.find(({ type }) => type === typeOf(value)));
  }
  const { type } = schema;
  if (typeof type !== "string" || value === null || value === undefined) return value;
  if (type === "string") return typeof value === "number" ? String(value) : (sameAs(value, schema.enum) ?? value);

  const parsed = typeof value === "string" ? tryParseJson(type === "boolean" ? value.toLowerCase() : value) : undefined;
  const typed = parsed !== undefined && typeOf(parsed) === (type === "integer" ? "number" : type) ? parsed : value;
  if (type === "array") return (Array.isArray(typed) ? typed : [typed]).map((item) => coerce(item, schema.items));
  return type === "object" && isObject(typed) ? coerceProperties(typed, schema) : typed;
}

function coerceProperties(value: JsonObject, { properties, required }: JsonObject): JsonObject {
  if (!isObject(properties)) return value;
  // Models send null for what they mean to leave out.
  const isLeftOut = (name: string) => value[name] === null && !(Array.isArray(required) && required.includes(name));
  const names = Object.keys(value).filter((name) => !isLeftOut(name));
  return Object.fromEntries(names.map((name) => [name, coerce(value[name], properties[name])]));
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/** The one choice that differs from `given` at most in case, dashes and underscores. */
export function sameAs(given: unknown, choices: unknown): string | undefined {
  if (typeof given !== "string" || !Array.isArray(choices)) return undefined;
  const plain = (text: string) => text.toLowerCase().replace(/[-_ ]/g, "");
  const found = choices.filter((each) => typeof each === "string" && plain(each) === plain(given));
  return found.length === 1 ? found[0] : undefined;
}
