import { Button, Text, UnstyledButton } from "@mantine/core";
import type { FileInfo } from "@tenax/core/task";
import { formatBytes } from "@tenax/core/text";
import { Download, FileText } from "lucide-react";
import { useState } from "react";
import { fileUrl } from "../base/api";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";
import { show, useFeed } from "../task/context";
import css from "./file-cards.module.css";
import { words } from "./words";

const MAX_SHOWN = 6;
const PICTURE = /\.(png|jpe?g|gif|webp|svg)$/i;

export function FileCards({ files }: { files: FileInfo[] }) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const { id } = useFeed();
  if (files.length === 0) return null;
  return (
    <ul aria-label={t.results} className={css.files}>
      {files.slice(0, MAX_SHOWN).map(({ path, size }) => (
        <li key={path} className={css.file}>
          <UnstyledButton title={path} onClick={() => show({ pane: "files", file: path })}>
            <Thumbnail url={fileUrl(id, path)} />
            <span>
              <Text span display="block" size="sm" truncate>
                {path}
              </Text>
              <Text span display="block" size="xs" c="dimmed">
                {formatBytes(size)}
              </Text>
            </span>
          </UnstyledButton>
          <a href={fileUrl(id, path)} download={path.split("/").at(-1)} aria-label={`${common.download} ${path}`}>
            <Download size={15} />
          </a>
        </li>
      ))}
      {files.length > MAX_SHOWN && (
        <li>
          <Button variant="subtle" size="compact-sm" onClick={() => show({ pane: "files", file: undefined })}>
            {t.allFiles(files.length)}
          </Button>
        </li>
      )}
    </ul>
  );
}

function Thumbnail({ url }: { url: string }) {
  const [isBroken, setIsBroken] = useState(false);
  if (isBroken || !PICTURE.test(url)) return <FileText size={18} />;
  return <img src={url} alt="" loading="lazy" onError={() => setIsBroken(true)} />;
}
