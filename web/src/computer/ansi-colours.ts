// Programs choose colours for a terminal that they cannot see. These are changed as far as reading needs.
import type Anser from "anser";

type Rgb = number[];

export interface Look {
  color?: string;
  backgroundColor?: string;
  fontWeight?: number;
  fontStyle?: string;
  textDecoration?: string;
}

/** As in terminal.module.css. */
const SCREEN = [22, 21, 20];
const INK = [233, 231, 228];
const DIM = [168, 164, 159];
const LEAST_CONTRAST = 4.6;

/** Softer colours in the place of Anser's basic ones, and of their bright forms. */
const SOFTER: Record<string, Rgb> = {
  "187, 0, 0": [248, 113, 113],
  "255, 85, 85": [252, 165, 165],
  "0, 187, 0": [94, 214, 138],
  "0, 255, 0": [134, 239, 172],
  "187, 187, 0": [240, 195, 80],
  "255, 255, 85": [253, 230, 138],
  "0, 0, 187": [96, 165, 250],
  "85, 85, 255": [147, 197, 253],
  "187, 0, 187": [216, 138, 245],
  "255, 85, 255": [240, 171, 252],
  "0, 187, 187": [70, 205, 220],
  "85, 255, 255": [140, 235, 245],
};

export function lookOf({ fg, bg, decorations }: Anser.AnserJsonEntry): Look | undefined {
  if (!fg && !bg && decorations.length === 0) return undefined;
  const has = (name: Anser.DecorationName) => decorations.includes(name);
  const behind = bg ? rgbIn(bg) : SCREEN;
  return {
    color: `rgb(${readable(fg ? rgbIn(fg) : has("dim") ? DIM : INK, behind)})`,
    backgroundColor: bg ? `rgb(${behind})` : undefined,
    fontWeight: has("bold") ? 700 : undefined,
    fontStyle: has("italic") ? "italic" : undefined,
    textDecoration: has("underline") ? "underline" : has("strikethrough") ? "line-through" : undefined,
  };
}

const rgbIn = (text: string): Rgb => SOFTER[text] ?? text.split(",").map(Number);

/** Moves a colour towards white or black, whichever is further from what lies behind it. */
function readable(colour: Rgb, behind: Rgb): Rgb {
  const goal = contrast([255, 255, 255], behind) > contrast([0, 0, 0], behind) ? 255 : 0;
  let mixed = colour;
  for (let tenths = 1; tenths <= 10 && contrast(mixed, behind) < LEAST_CONTRAST; tenths++)
    mixed = colour.map((part) => Math.round(part + ((goal - part) * tenths) / 10));
  return mixed;
}

/** WCAG's ratio. */
function contrast(one: Rgb, other: Rgb): number {
  const ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

function luminance(colour: Rgb): number {
  const linear = (part: number) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
  const [red = 0, green = 0, blue = 0] = colour.map((part) => linear(part / 255));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}
