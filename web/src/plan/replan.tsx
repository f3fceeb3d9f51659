import { Button } from "@mantine/core";
import { RefreshCcw } from "lucide-react";
import { useState } from "react";
import { api } from "../base/api";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { Dialog } from "../parts/dialog";
import { NoteField } from "../parts/note-field";
import { useFeed } from "../task/context";
import { words } from "./words";

export function Replan() {
  const t = useWords(words);
  const { id } = useFeed();
  const [text, setText] = useState<string>();
  const close = () => setText(undefined);
  const replan = useCommand(() => api.replan(id, text?.trim() || undefined), {
    refreshes: ["tasks"],
    showsError: true,
    onSuccess: close,
  });
  return (
    <>
      <Button
        variant="subtle"
        color="gray"
        size="xs"
        leftSection={<RefreshCcw size={13} />}
        onClick={() => setText("")}
      >
        {t.replan}
      </Button>
      {text !== undefined && (
        <Dialog title={t.replan} verb={t.ask} command={replan} onSubmit={() => replan.mutate()} onClose={close}>
          <NoteField
            label={t.replanText}
            description={t.replanAdvice}
            value={text}
            onChange={({ target }) => setText(target.value)}
          />
        </Dialog>
      )}
    </>
  );
}
