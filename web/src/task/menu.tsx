import { Menu } from "@mantine/core";
import { Check, Copy, Download, Ellipsis, ExternalLink, GitFork, Trash2 } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { taskUrl } from "../base/api";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";
import { copy, IconButton } from "../parts/buttons";
import { IfMay } from "../parts/if-may";
import { DeleteTask } from "../tasks/delete";
import { words } from "../tasks/words";
import { useTask } from "./context";
import { ForkDialog } from "./fork";
import { headerWords } from "./header-words";

const EXTENSIONS = { markdown: "md", jsonl: "jsonl" };

export function TaskMenu() {
  const t = useWords(headerWords);
  const common = useWords(commonWords);
  const task = useTask();
  const [isCopied, setIsCopied] = useState(false);
  const [dialog, setDialog] = useState<"fork" | "delete">();
  const close = () => setDialog(undefined);
  return (
    <>
      <Menu position="bottom-end" onOpen={() => setIsCopied(false)}>
        <Menu.Target>
          <IconButton icon={Ellipsis} label={useWords(words).actions} />
        </Menu.Target>
        <Menu.Dropdown>
          <IfMay to="change">
            <Menu.Item leftSection={<GitFork size={15} />} onClick={() => setDialog("fork")}>
              {t.fork}
            </Menu.Item>
          </IfMay>
          {(["markdown", "jsonl"] as const).map((format) => (
            <Menu.Item
              key={format}
              component="a"
              href={taskUrl(task.id, `export?format=${format}`)}
              download={`${task.id}.${EXTENSIONS[format]}`}
              leftSection={<Download size={15} />}
            >
              {t.export[format]}
            </Menu.Item>
          ))}
          {task.temporalUrl && (
            <Menu.Item
              component="a"
              href={task.temporalUrl}
              target="_blank"
              rel="noreferrer"
              leftSection={<ExternalLink size={15} />}
            >
              {t.temporal}
            </Menu.Item>
          )}
          <Menu.Item
            closeMenuOnClick={false}
            leftSection={isCopied ? <Check size={15} /> : <Copy size={15} />}
            onClick={() => setIsCopied(copy(task.id))}
          >
            {isCopied ? common.copied : t.copyId}
          </Menu.Item>
          <IfMay to="change">
            <Menu.Divider />
            <Menu.Item color="red" leftSection={<Trash2 size={15} />} onClick={() => setDialog("delete")}>
              {common.delete}
            </Menu.Item>
          </IfMay>
        </Menu.Dropdown>
      </Menu>
      {dialog === "fork" && <ForkDialog onClose={close} />}
      {dialog === "delete" && (
        <DeleteTask task={task} onClose={close} onDeleted={() => navigate("/tasks", { replace: true })} />
      )}
    </>
  );
}
