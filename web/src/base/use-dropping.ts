import { useWindowEvent } from "@mantine/hooks";
import { useState } from "react";

const hasFiles = ({ dataTransfer }: DragEvent) => dataTransfer?.types.includes("Files");

/** Takes files that are dropped anywhere, where the browser would leave the page to show one. Says if some hover. */
export function useDropping(onDrop: (data: DataTransfer) => void): boolean {
  const [isOver, setIsOver] = useState(false);
  useWindowEvent("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    setIsOver(true);
  });
  useWindowEvent("dragleave", ({ relatedTarget }) => relatedTarget ?? setIsOver(false));
  useWindowEvent("drop", (event) => {
    setIsOver(false);
    if (!event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    onDrop(event.dataTransfer);
  });
  return isOver;
}
