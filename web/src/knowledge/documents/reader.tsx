// The document that the address names, as in /knowledge?document=ID.
import { Anchor, Button, Modal, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { KnowledgeDocument } from "@tenax/core/knowledge";
import { sliceText } from "@tenax/core/text";
import { useState } from "react";
import { Link, useSearchParams } from "wouter";
import { api } from "../../base/api";
import { commonWords } from "../../base/common-words";
import { useFormats } from "../../base/format";
import { useWords } from "../../base/words";
import { Markdown } from "../../parts/markdown";
import { Loaded } from "../../parts/states";
import { KNOWLEDGE } from "../queries";
import { words } from "../words";

/** A document may have millions of characters, and drawing them all would hold the page up. */
const CHARS_AT_ONCE = 30_000;
/** Markdown would run their lines together. The other kinds are stored as Markdown. */
const PLAIN_TEXT = /\.(?!(md|markdown|mdx|x?html?|pdf|docx|pptx|xlsx)$)\w+$/i;

export function DocumentLink({ id, children }: { id: string; children: string }) {
  return (
    <Anchor component={Link} href={`/knowledge?document=${id}`} size="sm" fw={500} c="inherit" lh="24px">
      {children}
    </Anchor>
  );
}

export function Reader() {
  const t = useWords(words);
  const common = useWords(commonWords);
  const [search, setSearch] = useSearchParams();
  const id = search.get("document") ?? "";
  const query = useQuery({
    queryKey: [...KNOWLEDGE, "document", id],
    queryFn: () => api.knowledge.get(id),
    enabled: Boolean(id),
  });
  return (
    <Modal
      opened={Boolean(id)}
      onClose={() => setSearch({}, { replace: true })}
      size={780}
      title={query.data?.title ?? t.document}
      styles={{ title: { fontWeight: 600, overflowWrap: "anywhere" } }}
      transitionProps={{ exitDuration: 0 }}
      closeButtonProps={{ "aria-label": common.close }}
    >
      <Loaded query={query}>{(document) => <Content document={document} />}</Loaded>
    </Modal>
  );
}

function Content({ document: { title, text, source = "", collection, updatedAt } }: { document: KnowledgeDocument }) {
  const t = useWords(commonWords);
  const { date } = useFormats();
  const [length, setLength] = useState(CHARS_AT_ONCE);
  // The dialog has the title already.
  const heading = `# ${title}\n`;
  const shown = sliceText(text, text.startsWith(heading) ? heading.length : 0, length);
  return (
    <Stack gap="sm">
      <Text size="xs" c="dimmed">
        {[collection, source, date(updatedAt)].filter(Boolean).join(" · ")}
      </Text>
      {PLAIN_TEXT.test(source) ? (
        <Text size="sm" style={{ whiteSpace: "pre-wrap" }}>
          {shown}
        </Text>
      ) : (
        <Markdown text={shown} />
      )}
      {text.length > length && (
        <Button variant="default" onClick={() => setLength(length + CHARS_AT_ONCE)}>
          {t.showMore}
        </Button>
      )}
    </Stack>
  );
}
