import { Code } from "./code";

/** A unified diff of one file or several. */
export function Diff({ patch, maxHeight }: { patch: string; maxHeight?: number }) {
  return <Code text={patch} language="diff" maxHeight={maxHeight} />;
}
