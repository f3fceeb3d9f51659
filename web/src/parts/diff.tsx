// biome-ignore-all lint/suspicious/noArrayIndexKey: files and lines are known only by their place in the patch
import { Badge, Button } from "@mantine/core";
import { clip } from "@tenax/core/text";
import { type CSSProperties, memo, useMemo, useState } from "react";
import { useFormats } from "../base/format";
import { useWords } from "../base/words";
import css from "./diff.module.css";
import { diffWords } from "./diff-words";
import { filesIn, type PatchFile, type PatchRow } from "./patch";
import { Visible } from "./visible";

const ROWS_AT_ONCE = 1000;
/** Above the size of any approval's whole diff. */
const MAX_LINE_CHARS = 100_000;
const SIGNS: Partial<Record<PatchRow["kind"], string>> = { added: "+", removed: "−" };

/** A unified diff of one file or several. Long lines are broken, so that nothing is hidden past the edge. */
export const Diff = memo(function Diff({ patch, maxHeight }: { patch: string; maxHeight?: number }) {
  const t = useWords(diffWords);
  const { number } = useFormats();
  const files = useMemo(() => filesIn(patch), [patch]);
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  let room = limit;
  const shown = files.map((file, at) => {
    const section = room > 0 && <File key={at} file={file} limit={Math.min(room, file.rows.length)} />;
    room -= file.rows.length || 1;
    return section;
  });
  return (
    <div className={css.diff}>
      <div className={css.files} style={{ maxHeight }} tabIndex={maxHeight ? 0 : undefined}>
        {files.length > 0 ? shown : <Row kind="note" text={t.noChange} />}
      </div>
      {room < 0 && (
        <Button variant="subtle" size="xs" radius={0} fullWidth onClick={() => setLimit(limit + ROWS_AT_ONCE)}>
          {t.showMore(number(-room))}
        </Button>
      )}
    </div>
  );
});

const File = memo(function File({ file, limit }: { file: PatchFile; limit: number }) {
  const t = useWords(diffWords);
  const { number } = useFormats();
  const { from, to, added, removed, rows } = file;
  const name = from && to && from !== to ? `${from} → ${to}` : (to ?? from);
  const last = rows.findLast(({ before, after }) => before ?? after);
  const digits = String(Math.max(last?.before ?? 0, last?.after ?? 0)).length;
  return (
    <div
      className={css.file}
      style={{ "--digits": digits } as CSSProperties}
      data-one-sided={!(from && to) || undefined}
    >
      {name && (
        <div className={css.name}>
          <span>
            <Visible text={name} />
          </span>
          {!(from && to) && (
            <Badge color="gray" flex="none">
              {to ? t.isNew : t.isDeleted}
            </Badge>
          )}
          {added > 0 && <b data-kind="added">+{number(added)}</b>}
          {removed > 0 && <b data-kind="removed">−{number(removed)}</b>}
        </div>
      )}
      {rows.length === 0 && <Row kind="note" text={t.noChange} />}
      {rows.slice(0, limit).map((row, at) => (
        <Row key={at} {...row} />
      ))}
    </div>
  );
});

function Row({ kind, text, before, after }: PatchRow) {
  return (
    <div className={css.row} data-kind={kind}>
      <span className={css.numbers} aria-hidden>
        <span>{before}</span>
        <span>{after}</span>
      </span>
      <span className={css.sign}>{SIGNS[kind]}</span>
      <span className={css.text}>
        <Visible text={clip(text, MAX_LINE_CHARS)} />
      </span>
    </div>
  );
}
