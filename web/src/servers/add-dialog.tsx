import { SegmentedControl, Textarea, TextInput } from "@mantine/core";
import { type ChangeEvent, useState } from "react";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { Dialog } from "../parts/dialog";
import { type Draft, EMPTY_DRAFT, serversOf, WAYS } from "./draft";
import { serverWords } from "./words";

const CODE = { input: { fontFamily: "var(--mantine-font-family-monospace)", fontVariantLigatures: "none" } };
const EXAMPLES: Draft = {
  name: "files",
  command: "npx -y @modelcontextprotocol/server-filesystem ~/notes",
  env: "API_KEY=…",
  url: "https://example.com/mcp",
  headers: "Authorization: Bearer …",
  json: JSON.stringify({ mcpServers: { name: { command: "…" } } }, null, 2),
};

export function AddDialog({ onAdded, onClose }: { onAdded(names: string[]): void; onClose(): void }) {
  const t = useWords(serverWords);
  const common = useWords(commonWords);
  const [way, setWay] = useState<(typeof WAYS)[number]>("command");
  const [draft, setDraft] = useState(EMPTY_DRAFT);
  const add = useCommand(async () => api.mcpServers.add(serversOf(way, draft, t)), {
    showsError: true,
    refreshes: ["servers"],
    onSuccess({ added }) {
      onAdded(added);
      onClose();
    },
  });
  const field = (key: keyof Draft) => ({
    value: draft[key],
    placeholder: EXAMPLES[key],
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      setDraft({ ...draft, [key]: target.value }),
    styles: key === "name" ? undefined : CODE,
    autoCapitalize: "off",
    autoComplete: "off",
    spellCheck: false,
  });
  const isComplete = draft[way].trim() && (way === "json" || draft.name.trim());
  return (
    <Dialog
      title={t.add}
      verb={common.add}
      size="lg"
      command={add}
      isDisabled={!isComplete}
      onSubmit={() => add.mutate()}
      onClose={onClose}
    >
      <SegmentedControl
        aria-label={t.way}
        data={WAYS.map((value) => ({ value, label: t.ways[value] }))}
        value={way}
        onChange={(value) => {
          setWay(value);
          add.reset();
        }}
      />
      {way === "json" ? (
        <Textarea label={t.json} description={t.jsonHelp} rows={11} {...field("json")} />
      ) : (
        <>
          <TextInput label={t.name} description={t.nameHelp} data-autofocus {...field("name")} />
          {way === "url" ? (
            <TextInput label={t.ways.url} description={t.urlHelp} inputMode="url" {...field("url")} />
          ) : (
            <Textarea label={t.ways.command} description={t.commandHelp} autosize maxRows={6} {...field("command")} />
          )}
          <Textarea
            label={t.given[way]}
            description={t.pairsHelp}
            rows={3}
            {...field(way === "url" ? "headers" : "env")}
          />
        </>
      )}
    </Dialog>
  );
}
