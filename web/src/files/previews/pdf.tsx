import { Text } from "@mantine/core";
import { useDebouncedValue, useElementSize } from "@mantine/hooks";
import { GlobalWorkerOptions, getDocument, type PDFDocumentProxy, version } from "pdfjs-dist/legacy/build/pdf.mjs";
import worker from "pdfjs-dist/legacy/build/pdf.worker.min.mjs?url";
import { useEffect, useState } from "react";
import { Virtuoso } from "react-virtuoso";
import { useWords } from "../../base/words";
import { Loaded, Loading } from "../../parts/states";
import { type Shown, useContent } from "../queries";
import { fileWords } from "../words";
import { NoPreview } from "./no-preview";
import { PdfPage } from "./pdf-page";
import css from "./previews.module.css";

GlobalWorkerOptions.workerSrc = worker;

/** vite.config.ts puts them there. */
const DATA = `${location.origin}/assets/pdfjs-${version}`;
const OPTIONS = {
  cMapUrl: `${DATA}/cmaps/`,
  iccUrl: `${DATA}/iccs/`,
  standardFontDataUrl: `${DATA}/standard_fonts/`,
  wasmUrl: `${DATA}/wasm/`,
  isEvalSupported: false,
};
const MAX_PAGE_WIDTH = 960;
const MARGIN = 16;

interface Opened {
  pdf: PDFDocumentProxy;
  /** The first page's width over its height, which stands for a page's own until it is drawn. */
  ratio: number;
}

const whole = (bytes: Uint8Array) => bytes;

export default function PdfPreview({ file }: { file: Shown }) {
  return <Loaded query={useContent(file, whole)}>{(bytes) => <Document file={file} bytes={bytes} />}</Loaded>;
}

function Document({ file, bytes }: { file: Shown; bytes: Uint8Array }) {
  const t = useWords(fileWords);
  const [state, setState] = useState<Opened | "lockedPdf" | "badPdf">();
  useEffect(() => {
    // The worker takes the bytes away from whoever gives them.
    const loading = getDocument({ ...OPTIONS, data: bytes.slice() });
    loading.promise
      .then(async (pdf) => {
        const { width, height } = (await pdf.getPage(1)).getViewport({ scale: 1 });
        return { pdf, ratio: width / height };
      })
      .catch(({ name }: Error) => (name === "PasswordException" ? ("lockedPdf" as const) : ("badPdf" as const)))
      .then((outcome) => loading.destroyed || setState(outcome), undefined);
    return () => {
      setState(undefined);
      void loading.destroy();
    };
  }, [bytes]);
  if (!state) return <Loading />;
  return typeof state === "string" ? <NoPreview file={file} reason={t[state]} /> : <Pages {...state} />;
}

/** Only the pages near the view are drawn and kept. */
function Pages({ pdf, ratio }: Opened) {
  const t = useWords(fileWords);
  const { ref, width: room } = useElementSize();
  const [width] = useDebouncedValue(Math.min(room - 2 * MARGIN, MAX_PAGE_WIDTH), 100, { leading: true });
  return (
    <div ref={ref} className={css.pages}>
      {width > 0 && (
        <Virtuoso
          totalCount={pdf.numPages}
          increaseViewportBy={600}
          itemContent={(index) => (
            <figure className={css.sheet} style={{ width }}>
              <PdfPage pdf={pdf} number={index + 1} width={width} usualRatio={ratio} />
              <Text component="figcaption" size="xs" c="dimmed" ta="center" mt={6}>
                {t.page(index + 1, pdf.numPages)}
              </Text>
            </figure>
          )}
        />
      )}
    </div>
  );
}
