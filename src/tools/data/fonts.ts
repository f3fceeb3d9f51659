// Noto Sans SC comes with Tenax, in about a hundred small files, so that a PNG does not depend on the machine's fonts.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { createCanvas, GlobalFonts } from "@napi-rs/canvas";

const FOLDER = dirname(createRequire(import.meta.url).resolve("@fontsource-variable/noto-sans-sc/package.json"));
/** No font has this character, so it shows what a missing one looks like. */
const NO_CHARACTER = "\u{10ffff}";

/** Registers the files that `text` needs. Gives them as a CSS font family, and the characters that no font here has. */
export function fontFor(text: string): { family: string; missing: string[] } {
  const ranges: Record<string, string> = JSON.parse(readFileSync(join(FOLDER, "unicode.json"), "utf8"));
  const characters = [...new Set(text)].filter((character) => /[^\p{ASCII}\p{Z}\p{C}\p{M}]/u.test(character));
  const codes = [0x20, ...characters.map((character) => character.codePointAt(0) ?? 0)];
  const isNeeded = (list: string) =>
    list.split(",").some((range) => {
      const [from = 0, to = from] = range
        .slice(2)
        .split("-")
        .map((hex) => Number.parseInt(hex, 16));
      return codes.some((code) => code >= from && code <= to);
    });
  // Latin is listed last and must come first, for its digits and its quotation marks.
  const own = Object.entries(ranges)
    .reverse()
    .filter(([, list]) => isNeeded(list))
    .map(([key]) => {
      const name = `noto-sans-sc-${key.replace(/[[\]]/g, "")}`;
      GlobalFonts.registerFromPath(join(FOLDER, "files", `${name}-wght-normal.woff2`), name);
      return name;
    });
  const missingIn = (families: string[]) => characters.filter(isMissingIn(familyOf(families)));
  // Other scripts, such as Korean or Arabic, are left to the machine's fonts.
  const families = missingIn(own).length === 0 ? own : distinctFamilies(own);
  return { family: familyOf(families), missing: missingIn(families) };
}

const familyOf = (names: string[]) => names.map((name) => `"${name}"`).join(", ");
const distinctFamilies = (own: string[]) => [...new Set([...own, ...GlobalFonts.families.map(({ family }) => family)])];

function isMissingIn(family: string): (character: string) => boolean {
  const context = createCanvas(32, 32).getContext("2d");
  context.font = `20px ${family}`;
  const picture = (character: string) => {
    context.clearRect(0, 0, 32, 32);
    context.fillText(character, 4, 24);
    return Buffer.from(context.getImageData(0, 0, 32, 32).data);
  };
  const box = picture(NO_CHARACTER);
  return (character) => picture(character).equals(box);
}
