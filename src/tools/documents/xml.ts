// XML as a small tree. Names lose their prefixes, because programs choose those freely. No entity is ever expanded.
import { Parser } from "htmlparser2";
import { Unreadable } from "./unreadable.js";

export interface XmlNode {
  name: string;
  attributes: Record<string, string>;
  children: XmlNode[];
  text: string;
}

const MAX_DEPTH = 500;

export function parseXml(xml: string): XmlNode {
  const top: XmlNode = { name: "", attributes: {}, children: [], text: "" };
  const open: XmlNode[] = [];
  const current = () => open.at(-1) ?? top;
  new Parser(
    {
      onopentag(name, attributes) {
        const node = { name: name.slice(name.indexOf(":") + 1), attributes, children: [], text: "" };
        current().children.push(node);
        if (open.push(node) > MAX_DEPTH) throw new Unreadable(`is nested more than ${MAX_DEPTH} levels deep.`);
      },
      onclosetag: () => open.pop(),
      ontext(text) {
        current().text += text;
      },
    },
    { xmlMode: true },
  ).end(xml);
  return top.children[0] ?? top;
}

/** A prefixed attribute wins over a bare one: a slide has both `r:id` and `id`. */
export function attribute(node: XmlNode | undefined, name: string): string | undefined {
  const attributes = node?.attributes ?? {};
  return attributes[Object.keys(attributes).find((key) => key.endsWith(`:${name}`)) ?? name];
}

export const childrenOf = (node: XmlNode | undefined, name: string) =>
  node?.children.filter((each) => each.name === name) ?? [];

export const childAt = (node: XmlNode | undefined, ...path: string[]) =>
  path.reduce((parent, name) => parent?.children.find((each) => each.name === name), node);

/** The `val` of the element at `path`, which is how Office gives most properties. */
export const valueAt = (node: XmlNode | undefined, ...path: string[]) => attribute(childAt(node, ...path), "val");

/** The outermost elements with one of these names, in order. A `Fallback` only repeats what stands before it. */
export function findAll(node: XmlNode | undefined, ...names: string[]): XmlNode[] {
  return (node?.children ?? []).flatMap((each) => {
    if (names.includes(each.name)) return each;
    return each.name === "Fallback" ? [] : findAll(each, ...names);
  });
}
