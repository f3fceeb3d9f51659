import { Checkbox, TagsInput } from "@mantine/core";
import { MAX_SUBJECTS, type Memory } from "@tenax/core/memory";
import { subjectsAfterEdit } from "@tenax/core/memory-subjects";
import { useState } from "react";
import { api } from "../../base/api";
import { commonWords } from "../../base/common-words";
import { useCommand } from "../../base/queries";
import { useWords } from "../../base/words";
import { Dialog } from "../../parts/dialog";
import { NoteField } from "../../parts/note-field";
import { MEMORIES } from "../queries";
import { words } from "../words";

/** Adds a note, or edits one. To save a proposed lesson accepts it. */
export function MemoryDialog({ memory, onClose }: { memory?: Memory; onClose(): void }) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const [text, setText] = useState(memory?.text ?? "");
  // Subjects that were not touched are not sent, so that the server has them follow the text.
  const [about, setAbout] = useState<string[]>();
  const [always, setAlways] = useState(memory?.always ?? false);
  const content = { text, about, always };
  const save = useCommand(
    () => (memory ? api.memories.edit(memory.id, { ...content, accepted: true }) : api.memories.add(content)),
    { refreshes: MEMORIES, showsError: true, onSuccess: onClose },
  );
  const editing = memory?.accepted ? { title: t.editNote, verb: common.save } : { title: t.editLesson, verb: t.accept };
  return (
    <Dialog
      {...(memory ? editing : { title: t.addNote, verb: common.add })}
      size="lg"
      isDisabled={!text.trim()}
      command={save}
      onSubmit={save.mutate}
      onClose={onClose}
    >
      <NoteField
        label={t.note}
        placeholder={t.noteExample}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <TagsInput
        label={t.about}
        description={memory ? t.subjects : t.aboutAdvice}
        maxTags={MAX_SUBJECTS}
        splitChars={[",", "，"]}
        value={about ?? (memory ? subjectsAfterEdit(memory.about, memory.text, text) : [])}
        onChange={setAbout}
      />
      <Checkbox
        label={t.always}
        description={t.alwaysAdvice}
        mt={4}
        checked={always}
        onChange={({ target }) => setAlways(target.checked)}
      />
    </Dialog>
  );
}
