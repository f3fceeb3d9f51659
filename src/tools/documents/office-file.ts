// A docx, pptx or xlsx: a zip of XML parts that name each other.
import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import { formatBytes } from "../../core/text.js";
import { Unreadable } from "./unreadable.js";
import { attribute, parseXml, type XmlNode } from "./xml.js";

const MAX_ENTRIES = 20_000;
const MAX_UNPACKED_BYTES = 512 * 1024 * 1024;
const MAX_PARSED_BYTES = 64 * 1024 * 1024;

interface Link {
  id?: string;
  /** The last word of its type, such as "slide". */
  type: string;
  /** A part's path, or an address outside the file. */
  target: string;
}

export interface Part {
  root: XmlNode;
  links: Link[];
}

export class OfficeFile {
  main!: Part;
  private parsedBytes = 0;

  private constructor(
    private readonly zip: ZipFile,
    private readonly entries: Map<string, Entry>,
  ) {}

  /** Judges by the sizes that the zip states. Unpacking fails as soon as an entry passes its own. */
  static async open(bytes: Buffer): Promise<OfficeFile> {
    const zip = await fromBufferPromise(bytes);
    if (zip.entryCount > MAX_ENTRIES) throw new Unreadable(`holds over the limit of ${MAX_ENTRIES} files.`);
    const entries = new Map<string, Entry>();
    let unpacked = 0;
    for await (const entry of zip.eachEntry()) {
      entries.set(entry.fileName.toLowerCase(), entry);
      unpacked += entry.uncompressedSize;
    }
    if (unpacked > MAX_UNPACKED_BYTES)
      throw new Unreadable(
        `unpacks to ${formatBytes(unpacked)}, over the limit of ${formatBytes(MAX_UNPACKED_BYTES)}.`,
      );
    const file = new OfficeFile(zip, entries);
    const main = await file.linked({ links: await file.linksOf("") }, "officeDocument");
    if (main) return Object.assign(file, { main });
    throw new Unreadable(
      entries.has("mimetype") && entries.has("content.xml")
        ? "is an OpenDocument file. Convert it to docx, xlsx or pptx first, such as with `soffice --headless --convert-to`."
        : "is a zip archive. Use bash or python_execute to unpack it.",
    );
  }

  /** The part that `from` links to, by the link's id or type. */
  async linked(from: Pick<Part, "links">, idOrType: string | undefined): Promise<Part | undefined> {
    const path = from.links.find(({ id, type }) => id === idOrType || type === idOrType)?.target ?? "";
    const root = await this.xml(path);
    return root && { root, links: await this.linksOf(path) };
  }

  /** A part in pieces, where it may be too large for a tree. One that is not there is empty. */
  async *text(path = ""): AsyncGenerator<string> {
    const entry = this.entries.get(path.toLowerCase());
    if (entry) yield* (await this.zip.openReadStreamPromise(entry)).setEncoding("utf8");
  }

  private async linksOf(path: string): Promise<Link[]> {
    const { dir, base } = posix.parse(path);
    const links = (await this.xml(posix.join(dir, "_rels", `${base}.rels`)))?.children ?? [];
    return links.map((link) => {
      const target = attribute(link, "Target") ?? "";
      return {
        id: attribute(link, "Id"),
        type: posix.basename(attribute(link, "Type") ?? ""),
        target: attribute(link, "TargetMode") === "External" ? target : posix.resolve("/", dir, target).slice(1),
      };
    });
  }

  private async xml(path: string): Promise<XmlNode | undefined> {
    const entry = this.entries.get(path.toLowerCase());
    if (!entry) return undefined;
    this.parsedBytes += entry.uncompressedSize;
    if (this.parsedBytes > MAX_PARSED_BYTES)
      throw new Unreadable(`unpacks to over the limit of ${formatBytes(MAX_PARSED_BYTES)} of XML.`);
    const bytes = await buffer(await this.zip.openReadStreamPromise(entry));
    return parseXml(bytes.toString(bytes[0] === 0xff ? "utf16le" : "utf8"));
  }
}
