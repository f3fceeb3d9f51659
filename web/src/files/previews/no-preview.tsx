import { Button } from "@mantine/core";
import { Download } from "lucide-react";
import { fileUrl } from "../../base/api";
import { commonWords } from "../../base/common-words";
import { useWords } from "../../base/words";
import { Empty } from "../../parts/states";
import { kindOf, nameOf } from "../kinds";
import type { Shown } from "../queries";
import { fileWords } from "../words";

export function NoPreview({ file: { taskId, path }, reason }: { file: Shown; reason: string }) {
  const action = (
    <Button
      component="a"
      href={fileUrl(taskId, path)}
      download={nameOf(path)}
      variant="default"
      leftSection={<Download size={16} />}
    >
      {useWords(commonWords).download}
    </Button>
  );
  return (
    <Empty icon={kindOf(path).icon} title={useWords(fileWords).noPreview} action={action}>
      {reason}
    </Empty>
  );
}
