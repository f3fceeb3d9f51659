import { Textarea, type TextareaProps } from "@mantine/core";

/** The few lines that a dialog asks for. It has the focus when that opens. */
export const NoteField = (props: TextareaProps) => (
  <Textarea data-autofocus autosize minRows={3} maxRows={10} {...props} />
);
