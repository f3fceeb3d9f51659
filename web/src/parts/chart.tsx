import { Code } from "./code";

/** Draws a Vega-Lite specification, given as JSON. It loads no data from anywhere. */
export function Chart({ spec }: { spec: string }) {
  return <Code text={spec} language="json" />;
}
