import { Button, Group, NativeSelect, Stack } from "@mantine/core";
import { DEFAULT_COLLECTION } from "@tenax/core/agents";
import { BookOpen, PenLine, Upload } from "lucide-react";
import { useState } from "react";
import { useRights } from "../../base/queries";
import { useDropping } from "../../base/use-dropping";
import { useWords } from "../../base/words";
import { IfMay } from "../../parts/if-may";
import { Empty, Loaded } from "../../parts/states";
import { collectionsOf, useDocuments } from "../queries";
import { SearchBox } from "../search-box";
import { words } from "../words";
import { DocumentList } from "./list";
import { Reader } from "./reader";
import { Results } from "./results";
import { UploadDialog } from "./upload";
import { useUploads } from "./uploads";
import { WriteDialog } from "./write";

export function Documents() {
  const t = useWords(words);
  const documents = useDocuments();
  const [q, setQ] = useState("");
  const [chosen, setChosen] = useState("");
  const [dialog, setDialog] = useState<"write" | "upload">();
  const { changeShared } = useRights();
  const uploads = useUploads();
  const collections = collectionsOf(documents.data);
  // A collection ends with its last document.
  const collection = collections.find((name) => name === chosen);
  useDropping(({ files }) => {
    if (dialog === "write" || !changeShared) return;
    uploads.add([...files]);
    setDialog("upload");
  });
  const close = () => {
    uploads.clear();
    setDialog(undefined);
  };
  const adding = { firstCollection: collection ?? DEFAULT_COLLECTION, onClose: close };
  return (
    <Stack gap="sm">
      <Group gap="xs">
        <SearchBox label={t.searchDocuments} onSearch={setQ} />
        {collections.length > 1 && (
          <NativeSelect
            aria-label={t.collection}
            data={[{ value: "", label: t.allCollections }, ...collections]}
            value={collection ?? ""}
            onChange={({ target }) => setChosen(target.value)}
            w={150}
          />
        )}
        <IfMay to="changeShared">
          <Group gap="xs" wrap="nowrap">
            <Button variant="default" leftSection={<PenLine size={15} />} onClick={() => setDialog("write")}>
              {t.write}
            </Button>
            <Button leftSection={<Upload size={15} />} onClick={() => setDialog("upload")}>
              {t.upload}
            </Button>
          </Group>
        </IfMay>
      </Group>
      <Loaded query={documents}>
        {(all) => {
          if (all.length === 0) {
            return (
              <Empty icon={BookOpen} title={t.noDocuments}>
                {t.noDocumentsAdvice}
              </Empty>
            );
          }
          if (q) return <Results q={q} collection={collection} />;
          return (
            <DocumentList
              key={collection}
              documents={all.filter((each) => !collection || each.collection === collection)}
            />
          );
        }}
      </Loaded>
      <Reader />
      {dialog === "write" && <WriteDialog {...adding} />}
      {dialog === "upload" && <UploadDialog {...adding} uploads={uploads} />}
    </Stack>
  );
}
