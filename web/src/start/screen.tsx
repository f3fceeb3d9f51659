import { SimpleGrid, Stack, Text, Title, UnstyledButton } from "@mantine/core";
import { objectOf } from "@tenax/core/json";
import { ChartLine, CodeXml, Sheet, Telescope } from "lucide-react";
import { lazy, useRef, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, queries } from "../base/api";
import { base64Of } from "../base/bytes";
import { useModels } from "../base/queries";
import { readSaved, save } from "../base/saved";
import { useWords } from "../base/words";
import { reading } from "../composer/attachments";
import { Composer } from "../composer/composer";
import { type Draft, useDraft } from "../composer/draft";
import { usePageTitle } from "../parts/page";
import { Loaded } from "../parts/states";
import { Choices, type Chosen } from "./choices";
import css from "./screen.module.css";
import { words } from "./words";

const ModelScreen = lazy(() => import("../model/screen"));

const DRAFT = "new task";
const EXAMPLES = [
  ["weather", ChartLine],
  ["data", Sheet],
  ["research", Telescope],
  ["code", CodeXml],
] as const;

export default function StartScreen() {
  return <Loaded query={useModels()}>{({ models }) => (models.length > 0 ? <Start /> : <ModelScreen />)}</Loaded>;
}

function Start() {
  const t = useWords(words);
  const [{ text: typed }, change] = useDraft(DRAFT);
  // A slip of the hand must not replace what a person wrote.
  const hasOwnText = typed.trim() !== "" && !Object.values(t.examples).some(({ prompt }) => prompt === typed);
  const box = useRef<HTMLTextAreaElement>(null);
  // Someone who asked for approvals must not lose that to a reload. The server checks what was saved.
  const [chosen, setChosen] = useState(() => objectOf(readSaved("choices")) as Chosen);
  usePageTitle(t.title);

  function choose(changes: Chosen): void {
    setChosen({ ...chosen, ...changes });
    save("choices", { ...chosen, ...changes });
    change();
  }

  async function start({ text, attachments, idempotencyKey }: Draft): Promise<void> {
    const files = await Promise.all(
      attachments.map(async (each) => ({ path: each.path, base64: await reading(each, base64Of) })),
    );
    const { id } = await api.create({ ...chosen, prompt: text, files, repo: chosen.repo?.trim() }, { idempotencyKey });
    save("choices", undefined);
    void queries.invalidateQueries({ queryKey: ["tasks"] });
    navigate(`/tasks/${id}`);
  }

  return (
    <div className={css.screen}>
      <Stack gap="lg" className={css.column}>
        <Stack gap={6} ta="center" mb="xs">
          <Title order={1} fz={{ base: 26, sm: 34 }} lts="-0.02em">
            {t.heading}
          </Title>
          <Text c="dimmed">{t.promise}</Text>
        </Stack>
        <Composer
          isLarge
          ref={box}
          name={DRAFT}
          label={t.prompt}
          placeholder={t.placeholder}
          sendLabel={t.start}
          send={start}
        >
          <Choices chosen={chosen} choose={choose} />
        </Composer>
        <SimpleGrid
          style={{ visibility: hasOwnText ? "hidden" : undefined }}
          component="section"
          aria-label={t.examplesTitle}
          cols={{ base: 1, xs: 2 }}
          spacing="xs"
        >
          {EXAMPLES.map(([name, Icon]) => (
            <UnstyledButton
              key={name}
              className={css.example}
              onClick={() => {
                change({ text: t.examples[name].prompt });
                box.current?.focus();
              }}
            >
              <Icon size={17} />
              <span>
                <Text span display="block" size="sm" fw={500}>
                  {t.examples[name].title}
                </Text>
                <Text span size="xs" c="dimmed" lineClamp={2}>
                  {t.examples[name].prompt}
                </Text>
              </span>
            </UnstyledButton>
          ))}
        </SimpleGrid>
      </Stack>
    </div>
  );
}
