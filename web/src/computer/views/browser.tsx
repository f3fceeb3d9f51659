import { Button, Loader } from "@mantine/core";
import { objectOf, textOf } from "@tenax/core/json";
import { Globe, TextSearch } from "lucide-react";
import { type ReactNode, useState } from "react";
import { webAddress } from "../../base/addresses";
import { useWords } from "../../base/words";
import { Code } from "../../parts/code";
import { Fault } from "../../parts/states";
import { useFeed } from "../../task/context";
import type { Action } from "../../task/timeline";
import { visitIn } from "../results";
import { computerWords } from "../words";
import { Picture } from "./file";
import css from "./views.module.css";

export function BrowserView({ action: { call, result, step } }: { action: Action }) {
  const t = useWords(computerWords);
  const { timeline } = useFeed();
  const [showsText, setShowsText] = useState(false);
  // As in a browser, the last page stays until the next is there.
  const seen =
    result ??
    [...timeline.get().actions.values()].findLast((each) => each.step === step && each.result?.screenshot)?.result;
  const { title, url = "" } = visitIn(seen?.text ?? "");
  const address = (!result && textOf(objectOf(call.arguments).url)) || url;
  return (
    <>
      {result?.isError && <Fault error={{ message: result.text.split("\n\n")[0] ?? "" }} />}
      <BrowserFrame address={address} isBusy={!result}>
        {seen?.screenshot ? (
          <Picture path={seen.screenshot} call={seen.id} alt={t.screenshotOf(title ?? url)} />
        ) : (
          <div className={css.blank}>{t.working}</div>
        )}
      </BrowserFrame>
      {result && (
        <Button
          variant="default"
          size="xs"
          leftSection={<TextSearch size={14} />}
          aria-expanded={showsText}
          onClick={() => setShowsText(!showsText)}
        >
          {showsText ? t.hideText : t.showText}
        </Button>
      )}
      {result && showsText && <Code text={result.text} wraps />}
    </>
  );
}

export function BrowserFrame({
  address,
  isBusy,
  children,
}: {
  address: string;
  isBusy?: boolean;
  children: ReactNode;
}) {
  return (
    <div className={css.browser}>
      <div className={css.bar}>
        <div className={css.address}>
          {isBusy ? <Loader size={13} color="gray" /> : <Globe size={13} />}
          <OutsideLink url={address}>{address}</OutsideLink>
        </div>
      </div>
      {children}
    </div>
  );
}

/** Plain text, unless the address is http(s). */
export function OutsideLink({ url, children }: { url: string; children: string }) {
  const href = webAddress(url)?.href;
  if (!href) return <span>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}
