import { Text } from "@mantine/core";
import { textOf } from "@tenax/core/json";
import { webAddress } from "../../base/addresses";
import { Markdown, WorkspaceContext } from "../../parts/markdown";
import { hitsIn, pageIn } from "../results";
import { BrowserFrame, OutsideLink } from "./browser";
import { PlainText, PlainView, type ViewProps } from "./plain";
import css from "./views.module.css";

export function SearchView({ args, result }: ViewProps) {
  const hits = hitsIn(result.text);
  if (hits.length === 0) return <PlainView args={args} result={result} />;
  return (
    <ol className={css.hits}>
      {hits.map(({ title, url, excerpt }, at) => (
        <li key={at}>
          <Text size="xs" c="dimmed" truncate>
            {webAddress(url)?.host ?? url}
          </Text>
          <Text size="sm" fw={600}>
            <OutsideLink url={url}>{title}</OutsideLink>
          </Text>
          <Text size="sm" c="dimmed" lineClamp={4}>
            {excerpt}
          </Text>
        </li>
      ))}
    </ol>
  );
}

export function PageView({ args, result }: ViewProps) {
  if (args.saveAs) return <PlainView args={args} result={result} />;
  const { title, url = textOf(args.url), body } = pageIn(result.text);
  // Markdown would run the lines of JSON, CSV or code together.
  const isProse = title !== undefined || /^#+ |\]\(http/m.test(body);
  return (
    <BrowserFrame address={url}>
      <div className={css.page}>
        {title && !body.startsWith("# ") && (
          <Text fw={600} fz="lg" mb="xs">
            {title}
          </Text>
        )}
        {/* An outside page's relative links must not lead into the workspace. */}
        <WorkspaceContext value={undefined}>
          {isProse ? <Markdown text={body} /> : <PlainText text={body} />}
        </WorkspaceContext>
      </div>
    </BrowserFrame>
  );
}
