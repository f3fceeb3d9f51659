import { Autocomplete, Button, Group, Loader, Paper, PasswordInput, Stack, Text, TextInput } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { LEAST_WINDOW, type ModelChoice, type ModelSetup } from "@tenax/core/model-list";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, queries } from "../base/api";
import { commonWords } from "../base/common-words";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { FindingLine } from "../parts/finding";
import { Fault } from "../parts/states";
import { Presets, presetsOf } from "./presets";
import { modelWords } from "./words";

const MAX_SUGGESTIONS = 100;
const HELP_BELOW: ("label" | "input" | "description")[] = ["label", "input", "description"];
const EXACT = { autoCapitalize: "off", spellCheck: false, inputWrapperOrder: HELP_BELOW };

/** The model in use, or else the first that needs nothing typed. */
function firstDraft(setup: ModelSetup) {
  const { current, keys } = setup;
  if (current.address) return { address: current.address, name: current.name ?? "", apiKey: "" };
  const presets = presetsOf(setup);
  const ready = presets.find(({ address, models }) => models || keys.some((key) => key.address === address));
  const { address = "", model = "" } = ready ?? presets[0] ?? {};
  return { address, name: setup.overruled.name ? (current.name ?? model) : model, apiKey: "" };
}

export function ModelForm({ setup, isFirst }: { setup: ModelSetup; isFirst: boolean }) {
  const t = useWords(modelWords);
  const common = useWords(commonWords);
  const [, navigate] = useLocation();
  const { current, overruled } = setup;
  const presets = presetsOf(setup);
  const [draft, setDraft] = useState(() => firstDraft(setup));
  const { address, apiKey, name } = draft;

  const suggest = useCommand(() => api.settings.suggestModels({ address, apiKey }), { showsError: true });
  const test = useCommand((choice: ModelChoice) => api.settings.testModel(choice), { showsError: true });
  const save = useCommand((choice: ModelChoice) => api.settings.setDefaultModel(choice), {
    showsError: true,
    refreshes: ["models"],
    onSuccess(list, choice) {
      // Or the start screen would show this form once more.
      queries.setQueryData(["models"], list);
      notifications.show({ message: t.saved(choice.name), closeButtonProps: { "aria-label": common.close } });
      navigate("/");
    },
  });
  const change = (changes: Partial<typeof draft>) => {
    setDraft({ ...draft, ...changes });
    if ("address" in changes || ("apiKey" in changes && !suggest.data?.models.length)) suggest.reset();
    test.reset();
    save.reset();
  };

  const listed = suggest.data?.models ?? presets.find((each) => each.address === address)?.models ?? [];
  const window = listed.find((each) => each.name === name && (each.window ?? 0) >= LEAST_WINDOW)?.window;
  const choice = { ...draft, window };
  const isComplete = Boolean(address.trim() && name.trim());
  const known = setup.keys.find((key) => key.address === address.trim());
  const keyHelp = known ? (known.variable ? t.keyInVariable(known.variable) : t.keyInFile) : t.keyIsPrivate;
  const isReplacing = current.name !== undefined && current.address !== address.trim();

  return (
    <Paper
      withBorder
      component="form"
      p={{ base: "md", sm: "lg" }}
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(choice);
      }}
    >
      <Stack gap="md">
        {!overruled.address && (
          <Presets
            presets={presets}
            address={address}
            // What was typed for one provider is not for another.
            onChoose={(preset) =>
              change({ address: preset.address, apiKey: "", name: overruled.name ? name : preset.model })
            }
          />
        )}
        <TextInput
          {...EXACT}
          label={t.address}
          description={overruled.address ? t.setBy(overruled.address) : !address && t.anyEndpoint}
          placeholder="https://example.com/v1"
          inputMode="url"
          autoComplete="off"
          readOnly={Boolean(overruled.address)}
          value={address}
          onChange={(event) => change({ address: event.target.value })}
        />
        <PasswordInput
          {...EXACT}
          label={t.key}
          description={keyHelp}
          autoComplete="new-password"
          visibilityToggleButtonProps={{ "aria-label": t.showKey }}
          value={apiKey}
          onChange={(event) => change({ apiKey: event.target.value })}
        />
        <Autocomplete
          {...EXACT}
          label={t.name}
          description={overruled.name && t.setBy(overruled.name)}
          readOnly={Boolean(overruled.name)}
          data={[...new Set(listed.map((each) => each.name))]}
          limit={MAX_SUGGESTIONS}
          // A name that is complete would hide all the others.
          filter={
            listed.some((each) => each.name === name) ? ({ options, limit }) => options.slice(0, limit) : undefined
          }
          rightSection={suggest.isPending && <Loader size={14} color="gray" />}
          value={name}
          onFocus={() => address.trim() && suggest.isIdle && suggest.mutate()}
          onChange={(value) => change({ name: value })}
        />
        <Stack role="status" gap={6} display={test.isPending || test.data ? undefined : "contents"}>
          {test.isPending && (
            <Text size="sm" c="dimmed">
              {t.testing}
            </Text>
          )}
          {test.data?.findings.map((finding) => (
            <FindingLine key={finding.text} {...finding} />
          ))}
        </Stack>
        <Fault error={save.error ?? test.error} />
        <Group justify="flex-end" gap="xs">
          <Text size="xs" c="dimmed" flex="1 1 16rem" miw={0}>
            {isReplacing ? t.replaces(current.name ?? "") : t.savedIn(setup.file)}
          </Text>
          <Button variant="default" disabled={!isComplete} loading={test.isPending} onClick={() => test.mutate(choice)}>
            {t.test}
          </Button>
          <Button type="submit" disabled={!isComplete} loading={save.isPending}>
            {isFirst ? t.saveAndStart : common.save}
          </Button>
        </Group>
      </Stack>
    </Paper>
  );
}
