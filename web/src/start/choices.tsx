// What can be chosen about a new task, beside its prompt.
import { Button, Indicator, Menu, NumberInput, Popover, Stack, Switch, Text, TextInput } from "@mantine/core";
import { DEFAULT_AGENT } from "@tenax/core/agents";
import type { NewTask } from "@tenax/core/task";
import { Bot, ChevronDown, Cpu, type LucideIcon, SlidersHorizontal } from "lucide-react";
import { useAgents, useModels } from "../base/queries";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { words } from "./words";

export type Chosen = Pick<
  NewTask,
  "agent" | "model" | "approvals" | "approvePlan" | "network" | "repo" | "check" | "budget"
>;

interface Props {
  chosen: Chosen;
  choose(changes: Chosen): void;
}

export function Choices({ chosen, choose }: Props) {
  const t = useWords(words);
  const agents = useAgents().data?.agents ?? [];
  const models = useModels().data?.models ?? [];
  const usual = models.find(({ isDefault }) => isDefault);
  return (
    <>
      <Options chosen={chosen} choose={choose} />
      <Choice
        icon={Bot}
        label={t.agent}
        value={chosen.agent ?? DEFAULT_AGENT}
        items={agents.map(({ name, description }) => ({ value: name, name, description }))}
        onChange={(agent) => choose({ agent })}
      />
      <Choice
        icon={Cpu}
        label={t.model}
        value={chosen.model ?? usual?.id}
        items={models.map(({ id, name, isDefault }) => ({
          value: id,
          name: isDefault ? name : id,
          description: isDefault ? "" : name,
        }))}
        onChange={(model) => choose({ model: model === usual?.id ? undefined : model })}
      />
    </>
  );
}

interface ChoiceProps {
  icon: LucideIcon;
  label: string;
  value?: string;
  items: { value: string; name: string; description: string }[];
  onChange(value: string): void;
}

function Choice({ icon: Icon, label, value, items, onChange }: ChoiceProps) {
  const shown = items.find((item) => item.value === value)?.name ?? value ?? label;
  return (
    <Menu position="bottom-start" width={320}>
      <Menu.Target>
        <Button
          variant="subtle"
          color="gray"
          size="compact-sm"
          h={32}
          maw={200}
          radius="xl"
          fw={400}
          aria-label={`${label}: ${shown}`}
          leftSection={<Icon size={15} />}
          rightSection={<ChevronDown size={13} />}
        >
          <Text span inherit truncate lh={1.4}>
            {shown}
          </Text>
        </Button>
      </Menu.Target>
      <Menu.Dropdown mah="50vh" style={{ overflowY: "auto" }}>
        <Menu.RadioGroup value={value} onChange={onChange}>
          {items.map((item) => (
            <Menu.RadioItem key={item.value} value={item.value} closeMenuOnClick>
              {item.name}
              <Text size="xs" c="dimmed" lineClamp={2}>
                {item.description}
              </Text>
            </Menu.RadioItem>
          ))}
        </Menu.RadioGroup>
      </Menu.Dropdown>
    </Menu>
  );
}

function Options({ chosen, choose }: Props) {
  const t = useWords(words);
  const { agent: _, model: _model, ...options } = chosen;
  const count = Object.values(options).filter(Boolean).length;
  return (
    <Popover position="bottom-start" width={330} shadow="md" trapFocus returnFocus>
      <Indicator label={count} disabled={count === 0} size={15} offset={4} fz={10} zIndex={1}>
        <Popover.Target>
          <IconButton icon={SlidersHorizontal} label={t.options} size={32} radius="xl" />
        </Popover.Target>
      </Indicator>
      <Popover.Dropdown>
        <Stack gap="sm">
          <Switch
            label={t.asks}
            checked={chosen.approvals === "ask"}
            onChange={({ target }) => choose({ approvals: target.checked ? "ask" : undefined })}
          />
          <Switch
            label={t.approvesPlan}
            checked={chosen.approvePlan ?? false}
            onChange={({ target }) => choose({ approvePlan: target.checked || undefined })}
          />
          <Switch
            label={t.isOffline}
            checked={chosen.network === "none"}
            onChange={({ target }) => choose({ network: target.checked ? "none" : undefined })}
          />
          <TextInput
            label={t.repo}
            description={t.repoAdvice}
            value={chosen.repo ?? ""}
            onChange={({ target }) => choose({ repo: target.value.trimStart() || undefined })}
          />
          <TextInput
            label={t.check}
            description={t.checkAdvice}
            placeholder="npm test"
            value={chosen.check ?? ""}
            onChange={({ target }) => choose({ check: target.value.trimStart() || undefined })}
          />
          <NumberInput
            label={t.usd}
            leftSection="$"
            hideControls
            allowNegative={false}
            defaultValue={chosen.budget?.usd}
            onChange={(usd) => choose({ budget: Number(usd) > 0 ? { usd: Number(usd) } : undefined })}
          />
        </Stack>
      </Popover.Dropdown>
    </Popover>
  );
}
