import { Badge, Tabs } from "@mantine/core";
import { useLocation } from "wouter";
import { useWords } from "../base/words";
import { Page } from "../parts/page";
import { Documents } from "./documents/tab";
import { Lessons, Notes } from "./memories/tabs";
import { useMemories } from "./queries";
import { words } from "./words";

export default function KnowledgeScreen() {
  const t = useWords(words);
  const [path, navigate] = useLocation();
  const tab = ["lessons", "memory"].find((name) => name === path.split("/")[2]) ?? "documents";
  const { data: lessons = [], hasNextPage } = useMemories({ accepted: false });
  const count = lessons.length > 0 && (
    <Badge px={6} fz="xs">
      {lessons.length}
      {hasNextPage && "+"}
    </Badge>
  );
  return (
    <Page title={t.title} description={t.description}>
      <Tabs
        value={tab}
        onChange={(name) => navigate(name === "documents" ? "/knowledge" : `/knowledge/${name}`)}
        keepMounted={false}
        styles={{ tab: { paddingInline: 12 }, panel: { paddingTop: 16 } }}
      >
        <Tabs.List>
          <Tabs.Tab value="documents">{t.tabs.documents}</Tabs.Tab>
          <Tabs.Tab value="lessons" rightSection={count}>
            {t.tabs.lessons}
          </Tabs.Tab>
          <Tabs.Tab value="memory">{t.tabs.memory}</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="documents">
          <Documents />
        </Tabs.Panel>
        <Tabs.Panel value="lessons">
          <Lessons />
        </Tabs.Panel>
        <Tabs.Panel value="memory">
          <Notes />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
