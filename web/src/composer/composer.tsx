import { CloseButton, FileButton, Group, Text, Textarea } from "@mantine/core";
import { ApiError } from "@tenax/client";
import { messageOf } from "@tenax/core/errors";
import { MAX_TEXT_CHARS } from "@tenax/core/limits";
import { formatBytes } from "@tenax/core/text";
import { ArrowUp, FileText, Paperclip } from "lucide-react";
import { type ClipboardEvent, type ReactNode, type Ref, useEffect, useRef, useState } from "react";
import { connection } from "../base/api";
import { useFormats } from "../base/format";
import { isSendKey, isTouch } from "../base/keys";
import { useCommand } from "../base/queries";
import { useDropping } from "../base/use-dropping";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { Fault } from "../parts/states";
import { type Attachment, attachmentsOf, dropped, withAdded } from "./attachments";
import css from "./composer.module.css";
import { type Draft, unsent, useDraft } from "./draft";
import { words } from "./words";

interface Props {
  /** Of its draft. */
  name: string;
  label: string;
  placeholder: string;
  sendLabel: string;
  /** The draft is kept if this fails. */
  send(draft: Draft): Promise<unknown>;
  /** It is the main thing on its screen. */
  isLarge?: boolean;
  ref?: Ref<HTMLTextAreaElement>;
  /** Controls beside the buttons. */
  children?: ReactNode;
}

/** The box that a prompt or a message is written in. */
export function Composer({ name, label, placeholder, sendLabel, send, isLarge, ref, children }: Props) {
  const t = useWords(words);
  const formats = useFormats();
  const [draft, change] = useDraft(name);
  const { text, attachments } = draft;
  const [fault, setFault] = useState<string>();
  // What went wrong during a break is no longer true after it.
  useEffect(
    () => connection.subscribe(() => setFault((was) => (was && connection.get() === "up" ? t.sendAgain : was))),
    [t],
  );
  const resetPicker = useRef<() => void>(null);
  const sending = useCommand(async () => {
    setFault(undefined);
    try {
      if (text.length > MAX_TEXT_CHARS) throw new Error(t.tooLong(formats.number(MAX_TEXT_CHARS)));
      await send(draft);
      change((now) => unsent(now, draft));
    } catch (error) {
      // The server has answered, so the next try is a new request.
      if (error instanceof ApiError && error.status < 500) change();
      setFault(`${t.notSent} ${messageOf(error)}`);
    }
  });
  const canSend = text.trim() !== "" && !sending.isPending;

  async function attach(more: Attachment[] | Promise<Attachment[]>): Promise<void> {
    try {
      const added = await more;
      change((now) => ({ attachments: withAdded(now.attachments, added) }));
      setFault(undefined);
    } catch (error) {
      setFault(messageOf(error));
    }
    resetPicker.current?.();
  }
  const isDropping = useDropping((data) => void attach(dropped(data)));

  function paste(event: ClipboardEvent): void {
    const { files, types } = event.clipboardData;
    // A spreadsheet or a word processor puts a picture of the copied text beside it.
    if (files.length === 0 || (types.includes("text/html") && event.clipboardData.getData("text/plain"))) return;
    event.preventDefault();
    void attach(attachmentsOf(files));
  }

  return (
    <div className={css.composer}>
      <div className={css.box} data-large={isLarge} data-dropping={isDropping || undefined}>
        {attachments.length > 0 && (
          <ul aria-label={t.attachments} className={css.attachments}>
            {attachments.map(({ path, file }) => (
              <li key={path}>
                <FileText size={14} />
                <Text size="xs" truncate title={path}>
                  {path}
                </Text>
                <Text size="xs" c="dimmed" flex="none">
                  {formatBytes(file.size)}
                </Text>
                <CloseButton
                  size="sm"
                  aria-label={t.remove(path)}
                  disabled={sending.isPending}
                  onClick={() => change({ attachments: attachments.filter((each) => each.path !== path) })}
                />
              </li>
            ))}
          </ul>
        )}
        <Textarea
          ref={ref}
          variant="unstyled"
          autosize
          minRows={isLarge ? 3 : 1}
          maxRows={isLarge ? 14 : 8}
          size="md"
          autoFocus={isLarge && !isTouch()}
          aria-label={label}
          placeholder={isDropping ? t.drop : placeholder}
          value={text}
          readOnly={sending.isPending}
          onChange={({ target }) => change({ text: target.value })}
          onPaste={paste}
          onKeyDown={(event) => {
            if (!isSendKey(event)) return;
            event.preventDefault();
            if (canSend) sending.mutate();
          }}
          classNames={{ root: css.text, input: css.input }}
        />
        <Group gap={4} className={css.controls}>
          <FileButton multiple resetRef={resetPicker} onChange={(files) => void attach(attachmentsOf(files))}>
            {(props) => <IconButton icon={Paperclip} label={t.attach} size={32} radius="xl" {...props} />}
          </FileButton>
          {children}
        </Group>
        <IconButton
          className={css.send}
          icon={ArrowUp}
          label={sendLabel}
          variant="filled"
          color="brand"
          size={32}
          radius="xl"
          loading={sending.isPending}
          disabled={!canSend}
          onClick={() => sending.mutate()}
        />
      </div>
      <Fault error={fault ? { message: fault } : undefined} />
    </div>
  );
}
