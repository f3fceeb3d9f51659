import { Alert, Highlight, Stack, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type SearchResult, trailOf } from "@tenax/core/knowledge";
import { sliceText } from "@tenax/core/text";
import { SearchX } from "lucide-react";
import { api } from "../../base/api";
import { useWords } from "../../base/words";
import { Rows } from "../../parts/rows";
import { Empty, Loaded } from "../../parts/states";
import { KNOWLEDGE } from "../queries";
import { words } from "../words";
import { DocumentLink } from "./reader";

const LIMIT = 20;
const SHOWN_BEFORE_MATCH = 80;
const MARK = { background: "var(--mantine-color-brand-light-hover)", color: "inherit", borderRadius: 3 };

export function Results({ q, collection }: { q: string; collection?: string }) {
  const t = useWords(words);
  const query = useQuery({
    queryKey: [...KNOWLEDGE, "search", q, collection],
    queryFn: () => api.knowledge.search({ q, collection, limit: LIMIT }),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {({ results, notices }) => (
        <>
          {notices.map((notice) => (
            <Alert key={notice} color="orange" p="xs">
              {notice}
            </Alert>
          ))}
          {results.length === 0 ? (
            <Empty icon={SearchX} title={t.noMatch}>
              {t.noMatchAdvice}
            </Empty>
          ) : (
            <Rows label={t.results}>
              {results.map((result, rank) => (
                <Passage key={rank} result={result} sought={q.split(/\s+/)} />
              ))}
            </Rows>
          )}
        </>
      )}
    </Loaded>
  );
}

/** From just before the longest of the words that it has, which a few lines from its start might not show. */
function excerptOf(text: string, sought: string[]): string {
  const places = sought
    .toSorted((a, b) => b.length - a.length)
    .map((word) => text.toLowerCase().indexOf(word.toLowerCase()));
  const start = (places.find((place) => place >= 0) ?? 0) - SHOWN_BEFORE_MATCH;
  return start > 0 ? `…${sliceText(text, start).replace(/^\w*\s/, "")}` : text;
}

function Passage({ result, sought }: { result: SearchResult; sought: string[] }) {
  const t = useWords(words);
  const { documentId, title, headings, text, source, collection, foundBy } = result;
  return (
    <Stack component="li" gap={4} align="flex-start">
      <DocumentLink id={documentId}>{trailOf(title, headings)}</DocumentLink>
      <Highlight size="sm" lineClamp={5} highlight={sought} highlightStyles={MARK} style={{ whiteSpace: "pre-line" }}>
        {excerptOf(text.replace(/\n{2,}/g, "\n"), sought)}
      </Highlight>
      <Text size="xs" c="dimmed">
        {[collection, source, !foundBy.includes("text") && t.byMeaning].filter(Boolean).join(" · ")}
      </Text>
    </Stack>
  );
}
