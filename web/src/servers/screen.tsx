import { Button, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { FileWarning, Plug, Plus } from "lucide-react";
import { useState } from "react";
import { api, queries } from "../base/api";
import { commonWords } from "../base/common-words";
import { POLL_MS, useIsAdmin } from "../base/queries";
import { useWords } from "../base/words";
import { Advice } from "../parts/finding";
import { Page } from "../parts/page";
import { Rows } from "../parts/rows";
import { Empty, Loaded } from "../parts/states";
import { AddDialog } from "./add-dialog";
import { reportQuery, Server } from "./server";
import { serverWords } from "./words";

/** In turn, because a browser has few connections, and a test may hold one for a minute. */
async function testEach(names: string[]): Promise<void> {
  for (const name of names) await queries.prefetchQuery(reportQuery(name));
}

export default function ServersScreen() {
  const t = useWords(serverWords);
  const { adminOnly } = useWords(commonWords);
  const isAdmin = useIsAdmin();
  const list = useQuery({ queryKey: ["servers"], queryFn: () => api.mcpServers.list(), refetchInterval: POLL_MS });
  const [isAdding, setIsAdding] = useState(false);
  const button = isAdmin && (
    <Button leftSection={<Plus size={16} />} onClick={() => setIsAdding(true)}>
      {t.add}
    </Button>
  );
  return (
    <Page title={t.title} description={t.description} actions={list.data?.servers[0] && button} width={860}>
      <Loaded query={list}>
        {({ file, servers, fault }) => {
          if (fault)
            return (
              <Empty icon={FileWarning} title={t.brokenFile}>
                <Text role="alert" size="sm" c="red" mb="xs" style={{ overflowWrap: "anywhere" }}>
                  {fault}
                </Text>
                {t.mendFile}
              </Empty>
            );
          if (servers.length === 0)
            return (
              <Empty icon={Plug} title={t.none} action={button}>
                <Advice text={isAdmin ? t.whatFor : adminOnly} />
              </Empty>
            );
          return (
            <>
              <Rows label={t.title}>
                {servers.map((server) => (
                  <Server key={server.name} {...server} />
                ))}
              </Rows>
              <Text size="xs" c="dimmed">
                <Advice text={isAdmin ? t.keptIn(file) : adminOnly} />
              </Text>
            </>
          );
        }}
      </Loaded>
      {isAdding && <AddDialog onAdded={testEach} onClose={() => setIsAdding(false)} />}
    </Page>
  );
}
