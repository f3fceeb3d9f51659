// A hook of Node's module loader.

export const SPECIFIER = "tenax/tool";
const TARGET = new URL("../../library/tool.js", import.meta.url).href;

export function resolve<Context, Found>(
  specifier: string,
  context: Context,
  next: (specifier: string, context: Context) => Found,
): Found | { url: string; shortCircuit: true } {
  return specifier === SPECIFIER ? { url: TARGET, shortCircuit: true } : next(specifier, context);
}
