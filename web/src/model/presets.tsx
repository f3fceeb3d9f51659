import { Radio, SimpleGrid, Text } from "@mantine/core";
import type { ListedModel, ModelSetup } from "@tenax/core/model-list";
import { PROVIDERS } from "@tenax/core/providers";
import { useWords } from "../base/words";
import css from "./presets.module.css";
import { modelWords } from "./words";

export interface Preset {
  /** Absent for the one that stands for any other endpoint. */
  name?: string;
  address: string;
  model: string;
  /** Those of a server that was found. */
  models?: ListedModel[];
}

const OLLAMA = { name: "Ollama", address: "http://127.0.0.1:11434/v1", model: "" };
const OTHER: Preset = { address: "", model: "" };
const BY_PORT: Record<string, string> = { 11434: "Ollama", 1234: "LM Studio" };

export function presetsOf({ servers }: ModelSetup): Preset[] {
  const found = servers.map(({ address, models }) => {
    const { host, port } = new URL(address);
    return { name: BY_PORT[port] ?? host, address, model: models[0]?.name ?? "", models };
  });
  return [...found, ...PROVIDERS, ...(found.some(({ name }) => name === OLLAMA.name) ? [] : [OLLAMA]), OTHER];
}

interface Props {
  presets: Preset[];
  address: string;
  onChoose(preset: Preset): void;
}

export function Presets({ presets, address, onChoose }: Props) {
  const t = useWords(modelWords);
  const presetAt = (value: string) => presets.find((each) => each.address === value) ?? OTHER;
  const idOf = (preset: Preset) => preset.address || "other";
  return (
    <Radio.Group label={t.provider} value={idOf(presetAt(address))} onChange={(value) => onChoose(presetAt(value))}>
      <SimpleGrid cols={{ base: 2, xs: 4 }} spacing="xs" mt={6}>
        {presets.map((preset) => (
          <Radio.Card key={preset.address} value={idOf(preset)} className={css.card} mod={{ found: !!preset.models }}>
            <Text span size="sm" fw={500} truncate>
              {preset.name ?? t.other}
            </Text>
            {preset.models && (
              <Text span size="xs" c="dimmed">
                {t.found} · {t.modelCount(preset.models.length)}
              </Text>
            )}
          </Radio.Card>
        ))}
      </SimpleGrid>
    </Radio.Group>
  );
}
