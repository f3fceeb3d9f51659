import { Alert, Badge, Group, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ModelList } from "@tenax/core/model-list";
import { Info, Lock } from "lucide-react";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useIsAdmin, useModels } from "../base/queries";
import { useWords } from "../base/words";
import { Advice } from "../parts/finding";
import { Page } from "../parts/page";
import { Rows } from "../parts/rows";
import { Empty, Loaded } from "../parts/states";
import { ModelForm } from "./form";
import { modelWords } from "./words";

/** With no model it is the first thing that a new user sees. */
export default function ModelScreen() {
  const t = useWords(modelWords);
  const list = useModels();
  const isWelcome = useIsAdmin() && list.data?.models.length === 0;
  return (
    <Page title={isWelcome ? t.welcome : t.title} description={isWelcome ? t.firstStep : t.description} width={860}>
      <Loaded query={list}>
        {({ models }) => (models.length === 0 ? <FirstRun /> : <Configured models={models} />)}
      </Loaded>
    </Page>
  );
}

function FirstRun() {
  const t = useWords(modelWords);
  if (useIsAdmin()) return <Chooser isFirst />;
  return (
    <Empty icon={Lock} title={t.none}>
      <Advice text={t.askAdmin} />
    </Empty>
  );
}

function Configured({ models }: ModelList) {
  const t = useWords(modelWords);
  const { adminOnly } = useWords(commonWords);
  return (
    <>
      <Rows label={t.models}>
        {models.map((model) => (
          <ModelRow key={model.id} {...model} />
        ))}
      </Rows>
      <Stack gap="xs">
        <Title order={2} fz="md">
          {t.change}
        </Title>
        {useIsAdmin() ? <Chooser isFirst={false} /> : <Note text={adminOnly} />}
      </Stack>
    </>
  );
}

function ModelRow({ id, name, isDefault, host, roles, fallbackFor }: ModelList["models"][number]) {
  const t = useWords(modelWords);
  const uses = [...roles.map((role) => t.roles[role]), ...(fallbackFor.length > 0 ? [t.fallback] : [])];
  return (
    <Stack component="li" gap={2}>
      <Group gap="2px 8px">
        <Text fw={600} miw={0} maw="100%">
          {name}
        </Text>
        <Badge color={isDefault ? "brand" : "gray"}>{isDefault ? t.default : id}</Badge>
        <Text size="sm" c="dimmed" ml={{ sm: "auto" }} miw={0} maw="100%">
          {host ?? t.inFile}
        </Text>
      </Group>
      <Text size="sm" c="dimmed">
        {uses.join(" · ") || t.onRequest}
      </Text>
    </Stack>
  );
}

function Chooser({ isFirst }: { isFirst: boolean }) {
  const t = useWords(modelWords);
  // The form starts from it, so an old answer will not do.
  const query = useQuery({ queryKey: ["models", "setup"], queryFn: () => api.settings.getModelSetup(), gcTime: 0 });
  return (
    <Loaded query={query}>
      {(setup) => {
        const { name, address } = setup.overruled;
        if (name && address) return <Note text={t.overruled(name, address)} />;
        return (
          <>
            {!setup.hasWorker && <Note text={t.loneWorker} />}
            <ModelForm setup={setup} isFirst={isFirst} />
          </>
        );
      }}
    </Loaded>
  );
}

function Note({ text }: { text: string }) {
  return (
    <Alert role="note" color="gray" icon={<Info size={18} />} p="sm">
      <Advice text={text} />
    </Alert>
  );
}
