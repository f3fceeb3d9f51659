// HTML that the agent made. The server's policy makes the sandbox, and the frame's attribute repeats it.
import { Button, Text, Tooltip } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Play, RotateCw, ShieldCheck, Square } from "lucide-react";
import { useMemo, useState } from "react";
import { api, encodedPath } from "../../base/api";
import { useWords } from "../../base/words";
import { IconButton } from "../../parts/buttons";
import { Loaded } from "../../parts/states";
import type { Shown } from "../queries";
import { fileWords } from "../words";
import css from "./previews.module.css";
import { WithText } from "./text";

const SCRIPT = /<script[\s>]|<[a-z][^<>]{0,2000}\son[a-z]+\s*=/i;

/** Leave to run scripts is given to the page that was seen, so a rewritten one starts without it. */
export function PagePreview({ file }: { file: Shown }) {
  return <WithText file={file}>{(html) => <Sandbox key={file.version} file={file} html={html} />}</WithText>;
}

function Sandbox({ file: { taskId, path, version }, html }: { file: Shown; html: string }) {
  const t = useWords(fileWords);
  const hasScripts = useMemo(() => SCRIPT.test(html), [html]);
  const [scripts, setScripts] = useState(false);
  // Each ticket has an address of its own, so a new one reloads the frame.
  const ticket = useQuery({
    queryKey: ["preview", taskId, path, version, scripts],
    queryFn: () => api.files.preview(taskId, { scripts }),
    staleTime: "static",
    gcTime: 0,
  });
  return (
    <>
      <div className={css.guard}>
        <ShieldCheck size={15} />
        <Text size="xs" flex={1}>
          {t.sandboxed}
        </Text>
        {hasScripts && (
          <Tooltip label={t.scriptRisk} multiline maw={280} disabled={scripts}>
            <Button
              size="compact-xs"
              h={26}
              variant="default"
              leftSection={scripts ? <Square size={12} /> : <Play size={12} />}
              onClick={() => setScripts(!scripts)}
            >
              {scripts ? t.stopScripts : t.runScripts}
            </Button>
          </Tooltip>
        )}
        <IconButton icon={RotateCw} label={t.reload} onClick={() => ticket.refetch()} />
      </div>
      <Loaded query={ticket}>
        {({ url }) => (
          <iframe
            key={url}
            title={path}
            src={url + encodedPath(path)}
            sandbox={scripts ? "allow-scripts" : ""}
            referrerPolicy="no-referrer"
            className={css.frame}
          />
        )}
      </Loaded>
    </>
  );
}
