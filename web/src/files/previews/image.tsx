import { useState } from "react";
import { fileUrl } from "../../base/api";
import { useWords } from "../../base/words";
import { nameOf } from "../kinds";
import { Scrolls } from "../layout";
import type { Shown } from "../queries";
import { fileWords } from "../words";
import { NoPreview } from "./no-preview";
import css from "./previews.module.css";

/** In an `img`, an SVG runs no script and loads nothing. */
export function ImagePreview({ file }: { file: Shown }) {
  const t = useWords(fileWords);
  const source = `${fileUrl(file.taskId, file.path)}?version=${encodeURIComponent(file.version)}`;
  const [broken, setBroken] = useState<string>();
  if (broken === source) return <NoPreview file={file} reason={t.badImage} />;
  return (
    <Scrolls p="md" bg="var(--sunken)" style={{ alignContent: "safe center" }}>
      <img className={css.image} src={source} alt={nameOf(file.path)} onError={() => setBroken(source)} />
    </Scrolls>
  );
}
