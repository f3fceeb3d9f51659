import { Button } from "@mantine/core";
import { textOf } from "@tenax/core/json";
import { FolderOpen } from "lucide-react";
import { useState } from "react";
import { fromRoot } from "../../base/addresses";
import { fileUrl } from "../../base/api";
import { useWords } from "../../base/words";
import { Diff } from "../../parts/diff";
import { Visible } from "../../parts/visible";
import { show, useFeed } from "../../task/context";
import { computerWords } from "../words";
import { Note, PlainText, PlainView, type ViewProps } from "./plain";
import css from "./views.module.css";

export function FileView({ args, result }: ViewProps) {
  const { text, diff, id } = result;
  const given = textOf(args.path);
  const path = fromRoot(given);
  // Results that older versions stored have no diff.
  if (!diff && args.command !== "view") return <PlainView args={args} result={result} />;
  const isImage = text.startsWith(`${given} is an image (`);
  if (!diff && !isImage && !/^\d+\t/m.test(text)) return <PlainText text={text} />;
  return (
    <>
      {diff ? <Diff patch={diff} /> : isImage ? <Picture path={path} call={id} alt={path} /> : <Lines text={text} />}
      {!diff?.includes("\n+++ /dev/null\n") && <OpenFile path={path} />}
    </>
  );
}

function Lines({ text }: { text: string }) {
  const lines = text.split("\n").map((line) => /^(?:(\d+)\t)?(.*)$/s.exec(line) ?? []);
  const notes = lines.flatMap(([, number, rest]) => (number ? [] : rest)).join("\n");
  return (
    <>
      <div className={css.lines}>
        {lines.map(
          ([, number, rest = ""]) =>
            number && (
              <div key={number}>
                <span aria-hidden>{number}</span>
                <span>
                  <Visible text={rest} />
                </span>
              </div>
            ),
        )}
      </div>
      {notes && <Note>{notes}</Note>}
    </>
  );
}

/** A picture in the workspace, as it is now. The call is in its address, so that one drawn anew is fetched anew. */
export function Picture({ path, call, alt }: { path: string; call: string; alt: string }) {
  const t = useWords(computerWords);
  const [failed, setFailed] = useState<string>();
  const src = `${fileUrl(useFeed().id, path)}?call=${encodeURIComponent(call)}`;
  if (failed === src) return <div className={css.blank}>{t.imageGone}</div>;
  return <img className={css.picture} src={src} alt={alt} onError={() => setFailed(src)} />;
}

export function OpenFile({ path }: { path: string }) {
  return (
    <Button
      variant="default"
      size="xs"
      leftSection={<FolderOpen size={14} />}
      onClick={() => show({ pane: "files", file: path })}
    >
      {useWords(computerWords).openFile}
    </Button>
  );
}
