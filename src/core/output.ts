// A task's structured output, checked against the JSON Schema that it was given.
import type { ValidateFunction } from "ajv";
import type { Claim } from "./entries.js";
import { messageOf } from "./errors.js";
import { type JsonObject, objectsIn, tryParseJson } from "./json.js";
import { clip } from "./text.js";

const MAX_KEPT = 50;
const MAX_FAULTS = 10;

/** A batch shares one schema, and compiling takes milliseconds. */
const validators = new Map<string, ValidateFunction>();

async function validatorOf({ $schema, ...schema }: JsonObject): Promise<ValidateFunction> {
  const key = JSON.stringify([$schema, schema]);
  const known = validators.get(key);
  if (known) return known;
  const isOld = /draft-0\d/.test(String($schema));
  const Ajv = isOld ? (await import("ajv")).Ajv : (await import("ajv/dist/2020.js")).Ajv2020;
  const ajv = new Ajv({ allErrors: true, strict: false, logger: false });
  (await import("ajv-formats")).default.default(ajv);
  // With $async, a validator would give a promise, which passes for true.
  const validate = ajv.compile({ ...schema, $async: undefined });
  if (validators.size >= MAX_KEPT) validators.clear();
  validators.set(key, validate);
  return validate;
}

const KEYWORDS =
  /^(type|properties|items|prefixItems|required|enum|const|anyOf|oneOf|allOf|not|if|\$ref|additionalProperties|patternProperties)$/;

export async function faultOfSchema(schema: JsonObject): Promise<string | undefined> {
  const keys = Object.keys(schema);
  // An example of the output is a valid schema too, which anything would pass.
  if (keys.length > 0 && !keys.some((key) => KEYWORDS.test(key)))
    return 'it sets no rule. Give a JSON Schema, such as {"type": "object", "properties": {…}}, and not an example.';
  return validatorOf(schema).then(
    () => undefined,
    (error) => clip(messageOf(error).replaceAll("data/", "/"), 500),
  );
}

/** The claim's output or, where it has none, the JSON in its answer. */
export async function outputOf(
  { output, answer = "" }: Pick<Claim, "output" | "answer">,
  schema: JsonObject,
): Promise<{ output: unknown } | { fault: string }> {
  const validate = await validatorOf(schema);
  const inText = (text: string) => [tryParseJson(/```\w*\n(.*?)```/s.exec(text)?.[1] ?? text), objectsIn(text).at(-1)];
  // Models often send an object as a string of JSON.
  const readings =
    output === undefined ? inText(answer) : [output, typeof output === "string" ? tryParseJson(output) : undefined];
  const given = readings.filter((each) => each !== undefined);
  if (given.length === 0) return { fault: "This task needs structured output. Call terminate with it in output." };
  for (const reading of given) if (validate(reading)) return { output: reading };
  const faults = (validate.errors ?? []).slice(0, MAX_FAULTS).map(({ instancePath, message, params }) => {
    const detail = params.allowedValues ?? params.additionalProperty;
    return `output${instancePath} ${message}${detail === undefined ? "" : `: ${clip(JSON.stringify(detail), 200)}`}`;
  });
  return { fault: `The output does not fit the task's schema: ${faults.join("; ")}.` };
}
