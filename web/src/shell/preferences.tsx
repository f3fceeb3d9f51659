import { Button, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { Languages, Moon, Sun } from "lucide-react";
import { useStore } from "../base/store";
import { chooseLanguage, LOCALES, language, useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { words } from "./words";

const NAMES = { en: "English", zh: "中文" };

/** Both follow the browser until a person chooses. */
export function Preferences() {
  const t = useWords(words);
  const { setColorScheme } = useMantineColorScheme();
  const otherTheme = useComputedColorScheme("light", { getInitialValueInEffect: false }) === "dark" ? "light" : "dark";
  const otherLanguage = useStore(language) === "en" ? "zh" : "en";
  return (
    <>
      <Button
        variant="subtle"
        color="gray"
        size="compact-sm"
        fw={400}
        lang={LOCALES[otherLanguage]}
        leftSection={<Languages size={16} />}
        onClick={() => chooseLanguage(otherLanguage)}
      >
        {NAMES[otherLanguage]}
      </Button>
      <IconButton
        ml="auto"
        icon={otherTheme === "dark" ? Moon : Sun}
        label={t.themes[otherTheme]}
        onClick={() => setColorScheme(otherTheme)}
      />
    </>
  );
}
