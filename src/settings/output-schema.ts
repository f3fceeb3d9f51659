// A task's structured output, checked against the JSON Schema that it was given.
import { createRequire } from "node:module";
import type { ValidateFunction } from "ajv";
import type { Claim } from "../core/entries.js";
import { messageOf } from "../core/errors.js";
import { type JsonObject, objectsIn, tryParseJson } from "../core/json.js";
import { isBlank } from "../core/output.js";
import type { TaskRecord } from "../core/task-record.js";
import { clip } from "../core/text.js";

type Given = Pick<Claim, "output" | "answer">;
type Found = { output: unknown } | { fault: string };

const MAX_KEPT = 50;
const MAX_FAULTS = 10;

/** A batch shares one schema, and compiling takes milliseconds. */
const validators = new Map<string, ValidateFunction>();

/** Ajv is loaded when first needed, which may be while a profile is parsed. */
const require = createRequire(import.meta.url);

function validatorOf({ $schema, ...schema }: JsonObject): ValidateFunction {
  const key = JSON.stringify([$schema, schema]);
  const known = validators.get(key);
  if (known) return known;
  const isOld = /draft-0\d/.test(String($schema));
  const Ajv: typeof import("ajv").Ajv = require(isOld ? "ajv" : "ajv/dist/2020.js");
  const ajv = new Ajv({ allErrors: true, strict: false, logger: false });
  require("ajv-formats")(ajv);
  // With $async, a validator would give a promise, which passes for true.
  const validate = ajv.compile({ ...schema, $async: undefined });
  if (validators.size >= MAX_KEPT) validators.clear();
  validators.set(key, validate);
  return validate;
}

const KEYWORDS =
  /^(type|properties|items|prefixItems|required|enum|const|anyOf|oneOf|allOf|not|if|\$ref|additionalProperties|patternProperties)$/;

export function faultOfSchema(schema: JsonObject): string | undefined {
  const keys = Object.keys(schema);
  // An example of the output is a valid schema too, which anything would pass.
  if (keys.length > 0 && !keys.some((key) => KEYWORDS.test(key)))
    return 'it sets no rule. Give a JSON Schema, such as {"type": "object", "properties": {…}}, and not an example.';
  try {
    validatorOf(schema);
    return undefined;
  } catch (error) {
    return clip(messageOf(error).replaceAll("data/", "/"), 500);
  }
}

/** What a claim of success comes to under the task's schema. Nothing where no output is due. */
export function outputOfTask({ spec, state }: Pick<TaskRecord, "spec" | "state">, claim: Given): Found | undefined {
  // Once an agent has given its own kind of output, a follow-up question may be answered in words alone.
  if (!spec.outputSchema || (state.hasGivenOutput && isBlank(claim.output))) return undefined;
  return outputOf(claim, spec.outputSchema);
}

/** The claim's output or, where it has none, the JSON in its answer. */
export function outputOf({ output, answer = "" }: Given, schema: JsonObject): Found {
  const validate = validatorOf(schema);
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
