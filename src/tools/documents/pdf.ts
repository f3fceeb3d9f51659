// A PDF's text, page by page.
import { fileURLToPath } from "node:url";
import { getDocument, type PDFPageProxy, Util, VerbosityLevel } from "pdfjs-dist/legacy/build/pdf.mjs";
import { objectOf, objectsOf, textOf } from "../../core/json.js";
import { paragraphs } from "../../core/text.js";
import { layOut, type Piece } from "./pdf-layout.js";
import { ENCRYPTED, Unreadable } from "./unreadable.js";

const MAX_PAGES = 3000;
/** Some programs write these in place of the ordinary characters that look the same, which then cannot be found. */
const RADICALS = /[\u2f00-\u2fd5]/g;
const SYMBOL_BULLET = /^[\uf0a7\uf0b7\uf0d8]/;

const shipped = (folder: string) =>
  fileURLToPath(new URL(`${folder}/`, import.meta.resolve("pdfjs-dist/package.json")));

export async function pdfText(bytes: Buffer): Promise<string> {
  const pdf = await getDocument({
    data: new Uint8Array(bytes),
    // Without the character maps, Chinese in a font that is not embedded comes out as nothing.
    cMapUrl: shipped("cmaps"),
    standardFontDataUrl: shipped("standard_fonts"),
    isEvalSupported: false,
    verbosity: VerbosityLevel.ERRORS,
  }).promise.catch((error) => {
    throw error?.name === "PasswordException" ? new Unreadable(ENCRYPTED) : error;
  });
  if (pdf.numPages > MAX_PAGES)
    throw new Unreadable(`has ${pdf.numPages} pages, over the limit of ${MAX_PAGES}. Split it with python_execute.`);
  const pages: string[] = [];
  for (let number = 1; number <= pdf.numPages; number++) {
    const page = await pdf.getPage(number);
    pages.push(paragraphs(layOut(await piecesOf(page)), await entriesOf(page)));
    page.cleanup();
  }
  if (!pages.some(Boolean))
    throw new Unreadable("has no text: it is probably a scan. Turn its pages into images and view those, or run OCR.");
  return pages
    .map(
      (text, index) =>
        `## Page ${index + 1} of ${pages.length}\n\n${text || "[No text: this page is empty or a scan.]"}`,
    )
    .join("\n\n");
}

async function piecesOf(page: PDFPageProxy): Promise<Piece[]> {
  const { transform } = page.getViewport({ scale: 1 });
  return (await page.getTextContent()).items.flatMap((item) => {
    if (!("str" in item) || !item.str.trim()) return [];
    const [across = 1, down = 0, c = 0, d = 0, x = 0, y = 0]: number[] = Util.transform(transform, item.transform);
    // Measured along the text, so that a table that is printed sideways still has its rows.
    const angle = Math.atan2(down, across);
    const left = x * Math.cos(angle) + y * Math.sin(angle);
    return {
      text: item.str.replace(RADICALS, (radical) => radical.normalize("NFKC")).replace(SYMBOL_BULLET, "•"),
      left,
      right: left + item.width,
      baseline: y * Math.cos(angle) - x * Math.sin(angle),
      size: Math.hypot(c, d),
    };
  });
}

/** What was typed into a form, and comments. Neither is part of the page's own text. */
async function entriesOf(page: PDFPageProxy): Promise<string> {
  return objectsOf(await page.getAnnotations())
    .flatMap(({ subtype, fieldName, fieldValue, contentsObj }) => {
      const value = [fieldValue].flat().map(textOf).join(", ");
      if (value) return `[Field ${textOf(fieldName)}: ${value}]`;
      const comment = textOf(objectOf(contentsObj).str);
      return comment && subtype !== "Popup" && subtype !== "Link" ? `[Comment: ${comment}]` : [];
    })
    .join("\n");
}
