import { Button, Group, Modal, type ModalProps, Stack, Text } from "@mantine/core";
import { type ReactNode, useEffect, useState } from "react";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";
import { Fault } from "./states";

interface Props extends Pick<ModalProps, "size"> {
  title: string;
  /** The main button's label. */
  verb: string;
  /** In place of "Cancel". */
  closeVerb?: string;
  isDangerous?: boolean;
  isDisabled?: boolean;
  /** From `useCommand`, with `showsError`. */
  command: { isPending: boolean; error: Error | null };
  onSubmit(): void;
  onClose(): void;
  children: ReactNode;
}

/** A form or a question over the page, open while it is rendered. A stray click beside it loses nothing. */
export function Dialog({
  title,
  verb,
  closeVerb,
  isDangerous,
  isDisabled,
  command,
  onSubmit,
  onClose,
  size,
  children,
}: Props) {
  const t = useWords(commonWords);
  const [opener] = useState(document.activeElement);
  useEffect(() => () => void setTimeout(() => opener instanceof HTMLElement && opener.focus()), [opener]);
  return (
    <Modal
      opened
      centered
      size={size}
      title={
        <Text span fw={600}>
          {title}
        </Text>
      }
      onClose={onClose}
      closeOnClickOutside={false}
      closeButtonProps={{ "aria-label": t.close }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          onSubmit();
        }}
      >
        <Stack gap="sm">
          {children}
          <Fault error={command.error} />
          <Group justify="flex-end" gap="xs" mt={4}>
            <Button variant="default" onClick={onClose}>
              {closeVerb ?? t.cancel}
            </Button>
            <Button
              type="submit"
              color={isDangerous ? "red" : undefined}
              loading={command.isPending}
              disabled={isDisabled}
            >
              {verb}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
