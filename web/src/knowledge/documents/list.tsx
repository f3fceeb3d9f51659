import { Badge, Group, Pagination, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { DEFAULT_COLLECTION } from "@tenax/core/agents";
import type { DocumentInfo, IndexStatus } from "@tenax/core/knowledge";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "../../base/api";
import { commonWords } from "../../base/common-words";
import { useFormats } from "../../base/format";
import { POLL_MS } from "../../base/queries";
import { useWords } from "../../base/words";
import { IconButton } from "../../parts/buttons";
import { DeleteDialog } from "../../parts/delete-dialog";
import { IfMay } from "../../parts/if-may";
import { Rows } from "../../parts/rows";
import { Fault } from "../../parts/states";
import { KNOWLEDGE, useIsSeen } from "../queries";
import { words } from "../words";
import { DocumentLink } from "./reader";

const PAGE = 20;

function describeIndex({ model, passages, pending }: IndexStatus, t: typeof words.en): string {
  if (!model) return t.textOnly;
  return pending > 0 ? t.embedding(passages - pending, passages) : t.embedded(model);
}

export function DocumentList({ documents }: { documents: DocumentInfo[] }) {
  const t = useWords(words);
  const [wanted, setWanted] = useState(1);
  const isSeen = useIsSeen();
  const { data: index } = useQuery({
    queryKey: [...KNOWLEDGE, "index"],
    queryFn: () => api.knowledge.status(),
    refetchInterval: ({ state }) => Boolean(state.data?.pending) && POLL_MS,
  });
  const pages = Math.ceil(documents.length / PAGE);
  const page = Math.min(wanted, pages);
  return (
    <>
      {index?.problem && <Fault error={{ message: `${t.embeddingHeldUp}\n${index.problem}` }} />}
      <Rows label={t.tabs.documents}>
        {documents.slice((page - 1) * PAGE, page * PAGE).map((document) => (
          <DocumentRow key={document.id} document={document} isSeen={isSeen(document.collection)} />
        ))}
      </Rows>
      <Group justify="space-between" gap="xs">
        <Text size="xs" c="dimmed" miw={0}>
          {t.documentCount(documents.length)}
          {index && ` · ${describeIndex(index, t)}`}
        </Text>
        <Pagination
          total={pages}
          value={page}
          onChange={setWanted}
          size="sm"
          color="gray"
          hideWithOnePage
          getControlProps={(control) => ({ "aria-label": control === "next" ? t.next : t.previous })}
        />
      </Group>
    </>
  );
}

function DocumentRow({ document, isSeen }: { document: DocumentInfo; isSeen: boolean }) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const { ago } = useFormats();
  const [isDeleting, setIsDeleting] = useState(false);
  const { id, title, source, collection, updatedAt } = document;
  return (
    <Group component="li" wrap="nowrap" gap="xs" py={10}>
      <Stack gap={2} flex={1} miw={0} align="flex-start">
        <Group gap="2px 8px">
          <DocumentLink id={id}>{title}</DocumentLink>
          {collection !== DEFAULT_COLLECTION && <Badge color="gray">{collection}</Badge>}
          {!isSeen && (
            <Badge color="orange" title={t.unseen}>
              {t.unused}
            </Badge>
          )}
        </Group>
        <Text size="xs" c="dimmed" lineClamp={2}>
          {[source, ago(updatedAt)].filter(Boolean).join(" · ")}
        </Text>
      </Stack>
      <IfMay to="changeShared">
        <IconButton icon={Trash2} label={common.delete} onClick={() => setIsDeleting(true)} />
      </IfMay>
      {isDeleting && (
        <DeleteDialog
          title={t.deleteDocument}
          name={title}
          consequence={t.deleteDocumentConsequence}
          remove={() => api.knowledge.remove(id)}
          refreshes={KNOWLEDGE}
          onClose={() => setIsDeleting(false)}
        />
      )}
    </Group>
  );
}
