// Each screen keeps its own words. The English ones give the type, so a missing translation does not compile.
import { readSaved, save } from "./saved";
import { Store, useStore } from "./store";

export type Language = "en" | "zh";
export const LOCALES: Record<Language, string> = { en: "en", zh: "zh-CN" };

const chosen = (): Language => ((readSaved("language") ?? navigator.language.slice(0, 2)) === "zh" ? "zh" : "en");
export const language = new Store(chosen());
// Another tab may change it.
addEventListener("storage", () => language.set(chosen()));

export function chooseLanguage(next: Language): void {
  save("language", next);
  language.set(next);
}

export const defineWords = <Words>(en: Words, zh: NoInfer<Words>): Record<Language, Words> => ({ en, zh });

export const useWords = <Words>(words: Record<Language, Words>): Words => words[useStore(language)];
