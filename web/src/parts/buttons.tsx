import { ActionIcon, type ActionIconProps, type ElementProps, Tooltip } from "@mantine/core";
import { Check, Copy, type LucideIcon } from "lucide-react";
import { type Ref, useState } from "react";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";

interface Props extends ActionIconProps, ElementProps<"button", keyof ActionIconProps> {
  icon: LucideIcon;
  label: string;
  ref?: Ref<HTMLButtonElement>;
}

export function IconButton({ icon: Icon, label, ...more }: Props) {
  return (
    <Tooltip label={label} disabled={Boolean(more["aria-expanded"])}>
      <ActionIcon aria-label={label} {...more}>
        <Icon size={16} />
      </ActionIcon>
    </Tooltip>
  );
}

export function CopyButton({ text }: { text: string }) {
  const t = useWords(commonWords);
  const [isCopied, setIsCopied] = useState(false);
  return (
    <IconButton
      icon={isCopied ? Check : Copy}
      label={isCopied ? t.copied : t.copy}
      onClick={() => setIsCopied(copy(text))}
      onMouseLeave={() => setIsCopied(false)}
      onBlur={() => setIsCopied(false)}
    />
  );
}

/** `navigator.clipboard` is missing on a page that comes over plain HTTP from another machine. */
export function copy(text: string): boolean {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isDone = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return isDone;
}
