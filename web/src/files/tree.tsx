import { formatBytes } from "@tenax/core/text";
import { ChevronDown, ChevronRight, Folder, FolderOpen } from "lucide-react";
import { type KeyboardEvent, useId, useRef, useState } from "react";
import { Virtuoso, type VirtuosoHandle } from "react-virtuoso";
import { useWords } from "../base/words";
import { folderOf, kindOf } from "./kinds";
import type { Row } from "./rows";
import css from "./tree.module.css";
import { fileWords } from "./words";

const PAGE_ROWS = 15;

interface Props {
  rows: Row[];
  /** Opens a file, and folds or unfolds a folder. */
  onChoose(row: Row): void;
}

/** Only the rows in view are drawn, so the focus stays on the tree, which names the row that it is on. */
export function Tree({ rows, onChoose }: Props) {
  const t = useWords(fileWords);
  const id = useId();
  const list = useRef<VirtuosoHandle>(null);
  const [currentPath, setCurrentPath] = useState<string>();
  const indexOf = (wanted?: string) => rows.findIndex(({ path }) => path === wanted);
  const current = Math.max(0, indexOf(currentPath));

  function moveTo(wanted: number) {
    const index = Math.min(Math.max(wanted, 0), rows.length - 1);
    setCurrentPath(rows[index]?.path);
    list.current?.scrollIntoView({ index });
  }

  function onKeyDown(event: KeyboardEvent) {
    const row = rows[current];
    if (!row || event.altKey || event.metaKey) return;
    const actions: Record<string, () => unknown> = {
      ArrowDown: () => moveTo(current + 1),
      ArrowUp: () => moveTo(current - 1),
      PageDown: () => moveTo(current + PAGE_ROWS),
      PageUp: () => moveTo(current - PAGE_ROWS),
      Home: () => moveTo(0),
      End: () => moveTo(Infinity),
      ArrowRight: () => (row.isOpen ? moveTo(current + 1) : row.children && onChoose(row)),
      ArrowLeft: () => (row.isOpen ? onChoose(row) : row.level > 1 && moveTo(indexOf(folderOf(row.path)))),
      Enter: () => onChoose(row),
      " ": () => onChoose(row),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  }

  return (
    <Virtuoso
      ref={list}
      role="tree"
      aria-label={t.files}
      aria-activedescendant={`${id}-${current}`}
      className={css.tree}
      onKeyDown={onKeyDown}
      data={rows}
      increaseViewportBy={200}
      computeItemKey={(_, { path }) => path}
      itemContent={(index, row) => (
        <Item
          id={`${id}-${index}`}
          row={row}
          isCurrent={index === current}
          onClick={() => {
            setCurrentPath(row.path);
            onChoose(row);
          }}
        />
      )}
    />
  );
}

function Item({ id, row, isCurrent, onClick }: { id: string; row: Row; isCurrent: boolean; onClick(): void }) {
  const t = useWords(fileWords);
  const { name, size, children, isOpen, isResult, level } = row;
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  const Icon = children ? (isOpen ? FolderOpen : Folder) : kindOf(name).icon;
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree has the focus and the keys
    <div
      id={id}
      role="treeitem"
      aria-level={level}
      aria-posinset={row.position}
      aria-setsize={row.siblings}
      aria-expanded={children && isOpen}
      data-current={isCurrent || undefined}
      className={css.row}
      style={{ paddingInlineStart: `min(${level * 16 - 8}px, 40%)` }}
      onClick={onClick}
    >
      <Chevron size={14} visibility={children ? undefined : "hidden"} />
      <Icon size={16} />
      <span className={css.name} title={name}>
        {name}
      </span>
      {isResult && !children && <span className={css.result}>{t.result}</span>}
      {!children && <span className={css.size}>{formatBytes(size)}</span>}
    </div>
  );
}
