// Results that are Tenax's own words, because the call did not reach its tool.

/** How a tool begins a refusal from which there is nothing to learn. */
export const NOT_RUN = "The call was not run";

const MISNAMED = /^(?:There is no tool named "|\S+ cannot be used here\.|\S+ was not run, because)/;
const HELD_BACK = /^(?:The user denied|The user's rule|Outcome unknown|In this task \S+ answers from recordings)/;

interface Result {
  text: string;
  isError?: boolean;
}

/** Its tool or its arguments were wrong. */
export const wasMalformed = ({ text, isError }: Result) => isError === true && MISNAMED.test(text);

/** Or it was denied, has no recording, or is not known to have run. */
export const neverRan = (result: Result) =>
  wasMalformed(result) || (result.isError === true && (result.text.startsWith(NOT_RUN) || HELD_BACK.test(result.text)));
