import { Badge, Button, Group, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ListedServer, ServerReport } from "@tenax/core/mcp-servers";
import { ChevronDown, ChevronUp, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, queries } from "../base/api";
import { useIsAdmin } from "../base/queries";
import type { Tone } from "../base/theme";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { DeleteDialog } from "../parts/delete-dialog";
import { FindingLine } from "../parts/finding";
import { serverWords } from "./words";

const ACCESS_TONES = { reads: "gray", writes: "blue", destructive: "red" } satisfies Record<string, Tone>;

/** A test starts a program, so it runs only when it is asked for. */
export const reportQuery = (name: string) => ({
  queryKey: ["server report", name],
  queryFn: () => api.mcpServers.test(name),
  enabled: false,
});

export function Server({ name, kind, target, given, fault: ownFault }: ListedServer) {
  const t = useWords(serverWords);
  const isAdmin = useIsAdmin();
  const test = useQuery(reportQuery(name));
  const [showsTools, setShowsTools] = useState(true);
  const [isRemoving, setIsRemoving] = useState(false);
  const report = kind && !test.isError ? test.data : undefined;
  const fault = ownFault ?? test.error?.message ?? report?.fault;
  const tools = report?.tools ?? [];
  return (
    <Stack component="li" aria-label={name} gap="xs">
      <Group gap="xs" wrap="nowrap" align="flex-start">
        <Group role="status" gap="2px 8px" mih={28} flex={1} miw={0}>
          <Text fw={600} miw={0} maw="100%">
            {name}
          </Text>
          {fault && <Badge color="red">{t.problem}</Badge>}
          {!kind && !fault && <Badge color="gray">{t.disabled}</Badge>}
          {report?.status === "ok" && <Badge color="green">{t.toolCount(tools.length)}</Badge>}
        </Group>
        {tools.length > 0 && (
          <IconButton
            icon={showsTools ? ChevronUp : ChevronDown}
            label={showsTools ? t.hideTools : t.showTools}
            onClick={() => setShowsTools(!showsTools)}
          />
        )}
        {isAdmin && kind && (
          <Button
            variant="default"
            size="xs"
            flex="none"
            aria-label={t.testOne(name)}
            loading={test.isFetching}
            onClick={() => test.refetch()}
          >
            {t.test}
          </Button>
        )}
        {isAdmin && <IconButton icon={Trash2} label={t.removeOne(name)} onClick={() => setIsRemoving(true)} />}
      </Group>
      {target && kind && (
        <Stack gap={2} mt={-4}>
          <Text size="xs" c="dimmed" ff="monospace" style={{ fontVariantLigatures: "none" }}>
            {target}
          </Text>
          {given.length > 0 && (
            <Text size="xs" c="dimmed">
              {t.given[kind]} · {given.join(", ")}
            </Text>
          )}
        </Stack>
      )}
      {fault && <FindingLine level="problem" text={fault} />}
      {report?.warnings.map((text) => (
        <FindingLine key={text} level="warning" text={text} />
      ))}
      {showsTools && tools.length > 0 && <Tools name={name} tools={tools} />}
      {isRemoving && (
        <DeleteDialog
          title={t.removeTitle}
          name={name}
          consequence={t.removal}
          verb={t.remove}
          remove={() => api.mcpServers.remove(name)}
          refreshes={["servers"]}
          onDeleted={() => queries.removeQueries(reportQuery(name))}
          onClose={() => setIsRemoving(false)}
        />
      )}
    </Stack>
  );
}

function Tools({ name, tools }: Pick<ServerReport, "name" | "tools">) {
  const t = useWords(serverWords);
  return (
    <Stack
      component="ul"
      aria-label={t.toolsOf(name)}
      tabIndex={0}
      gap="sm"
      m={0}
      p="sm"
      mah={340}
      bg="var(--sunken)"
      bdrs="md"
      style={{ overflowY: "auto", listStyle: "none" }}
    >
      {tools.map((tool) => (
        <li key={tool.name}>
          <Group gap="2px 8px">
            <Text fz={13} fw={500} ff="monospace" miw={0} maw="100%">
              {tool.name}
            </Text>
            <Badge color={ACCESS_TONES[tool.access]}>{t.access[tool.access]}</Badge>
          </Group>
          <Text size="sm" c="dimmed">
            {tool.description}
          </Text>
        </li>
      ))}
    </Stack>
  );
}
