// The least that makes a docx, a pptx or a PDF.
import { strToU8, zipSync } from "fflate";

const TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

export const zip = (files) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)]))));

/** Each link is [id, type, target]. */
export function links(...all) {
  const link = ([id, type, target]) =>
    `<Relationship Id="${id}" Type="${TYPES}/${type}" Target="${target}"${/^http/.test(target) ? ' TargetMode="External"' : ""}/>`;
  return `<Relationships>${all.map(link).join("")}</Relationships>`;
}

export const run = (text) => `<w:r><w:t>${text}</w:t></w:r>`;
export const paragraph = (content, properties = "") =>
  `<w:p><w:pPr>${properties}</w:pPr>${content.startsWith("<") ? content : run(content)}</w:p>`;

/** `parts` has the content of styles, numbering, footnotes and the like. */
export function docx(body, parts = {}) {
  const names = Object.keys(parts);
  return zip({
    "_rels/.rels": links(["r1", "officeDocument", "/word/document.xml"]),
    "word/document.xml": `<?xml version="1.0"?><w:document><w:body>${body}</w:body></w:document>`,
    "word/_rels/document.xml.rels": links(
      ["web", "hyperlink", "https://example.test/a"],
      ...names.map((name) => [`r-${name}`, name, `${name}.xml`]),
    ),
    ...Object.fromEntries(names.map((name) => [`word/${name}.xml`, `<w:${name}>${parts[name]}</w:${name}>`])),
  });
}

/** Each page is a list of [x, y, text]. Chinese is set in a CID font that is not embedded. */
export function pdf(pages, trailer = "") {
  const shown = (text) =>
    /^[ -~]*$/.test(text)
      ? `/L 10 Tf (${text})`
      : `/C 10 Tf <${Buffer.from(text, "utf16le").swap16().toString("hex")}>`;
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, index) => `${5 + 2 * index} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    `<< /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H /DescendantFonts [<< /Type /Font
      /Subtype /CIDFontType0 /BaseFont /STSong-Light /FontDescriptor << /Type /FontDescriptor /FontName /STSong-Light /Flags 6 >>
      /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >> >>] >>`,
    ...pages.flatMap((pieces, index) => {
      const content = pieces.map(([x, y, text]) => `BT ${x} ${800 - y} Td ${shown(text)} Tj ET`).join("\n");
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << /Font << /L 3 0 R /C 4 0 R >> >> /Contents ${6 + 2 * index} 0 R >>`,
        `<< /Length ${content.length} >>\nstream\n${content}\nendstream`,
      ];
    }),
  ];
  let file = "%PDF-1.4\n";
  let table = "0000000000 65535 f \n";
  for (const [index, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const size = objects.length + 1;
  return Buffer.from(
    `${file}xref\n0 ${size}\n${table}trailer\n<< /Size ${size} /Root 1 0 R ${trailer} >>\nstartxref\n${file.length}\n%%EOF\n`,
  );
}
