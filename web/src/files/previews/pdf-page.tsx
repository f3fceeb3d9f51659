import { VisuallyHidden } from "@mantine/core";
import type { PDFDocumentProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { useEffect, useRef, useState } from "react";
import { useWords } from "../../base/words";
import { Fault } from "../../parts/states";
import { fileWords } from "../words";
import css from "./previews.module.css";

/** A phone refuses a larger canvas. */
const MAX_PIXELS = 16_000_000;

interface Props {
  pdf: PDFDocumentProxy;
  number: number;
  width: number;
  usualRatio: number;
}

export function PdfPage({ pdf, number, width, usualRatio }: Props) {
  const t = useWords(fileWords);
  const paper = useRef<HTMLDivElement>(null);
  const [drawn, setDrawn] = useState<{ ratio: number; text: string } | "failed">();
  useEffect(() => {
    const leaving = new AbortController();
    draw(pdf, number, width, leaving.signal).then(
      ({ canvas, text }) => {
        if (leaving.signal.aborted) return;
        paper.current?.replaceChildren(canvas);
        setDrawn({ ratio: canvas.width / canvas.height, text });
      },
      () => leaving.signal.aborted || setDrawn("failed"),
    );
    return () => leaving.abort();
  }, [pdf, number, width]);
  if (drawn === "failed") return <Fault error={{ message: t.badPage }} />;
  return (
    <>
      <div ref={paper} className={css.paper} style={{ aspectRatio: drawn?.ratio ?? usualRatio }} />
      <VisuallyHidden>{drawn?.text}</VisuallyHidden>
    </>
  );
}

/** On a new canvas, so that the old one stays in view meanwhile. The text is for screen readers. */
async function draw(pdf: PDFDocumentProxy, number: number, width: number, signal: AbortSignal) {
  const page = await pdf.getPage(number);
  signal.throwIfAborted();
  const natural = page.getViewport({ scale: 1 });
  const sharp = (width * devicePixelRatio) / natural.width;
  const viewport = page.getViewport({ scale: Math.min(sharp, Math.sqrt(MAX_PIXELS / natural.width / natural.height)) });
  const canvas = Object.assign(document.createElement("canvas"), { width: viewport.width, height: viewport.height });
  const rendering = page.render({ canvas, viewport });
  signal.addEventListener("abort", () => rendering.cancel());
  await rendering.promise;
  const { items } = await page.getTextContent();
  page.cleanup();
  return { canvas, text: items.map((item) => ("str" in item ? item.str : "")).join(" ") };
}
