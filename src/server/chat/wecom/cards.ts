// Button cards. WeCom gives back only the pressed button's key, so that holds all which redrawing the card needs.
import { randomBytes } from "node:crypto";
import type { TemplateCard } from "@wecom/aibot-node-sdk";
import { z } from "zod";
import { objectOf, textOf, tryParseJson } from "../../../core/json.js";
import { oneLine } from "../../../core/text.js";
import type { Question } from "../chat.js";
import { WORDS } from "./words.js";

const keySchema = z.object({
  ticket: z.string(),
  language: z.enum(["en", "zh"]),
  title: z.string(),
  summary: z.string(),
  approve: z.boolean(),
});
export type Pressed = z.output<typeof keySchema> & { cardId: string };

export function cardFor({ ticket, language, item }: Question): TemplateCard {
  const title = WORDS[language][item.kind === "question" ? "approval" : item.kind];
  // WeCom refuses an id that it has seen, and an earlier try may have arrived.
  const cardId = `${ticket}@${randomBytes(6).toString("hex")}`;
  return openCard({ cardId, ticket, language, title, summary: oneLine(item.text, 30) }, WORDS[language].above);
}

export function openCard({ cardId, ...about }: Omit<Pressed, "approve">, note: string): TemplateCard {
  const words = WORDS[about.language];
  return {
    card_type: "button_interaction",
    task_id: cardId,
    main_title: { title: about.title, desc: about.summary },
    sub_title_text: oneLine(note.replaceAll("`", ""), 112),
    button_list: [
      { text: words.approve, style: 1, key: JSON.stringify({ ...about, approve: true }) },
      { text: words.deny, style: 2, key: JSON.stringify({ ...about, approve: false }) },
    ],
  };
}

/** It keeps a button that does nothing, because WeCom refuses a card with neither a button nor a link. */
export function closedCard(pressed: Pressed, outcome: string): TemplateCard {
  return {
    ...openCard(pressed, outcome),
    button_list: [{ text: WORDS[pressed.language].closed, style: 4, key: "closed" }],
  };
}

export function pressedIn(event: unknown): Pressed | undefined {
  // The service nests these fields, and the SDK's types do not.
  const { event_key, task_id } = objectOf(objectOf(event).template_card_event ?? event);
  const { data } = keySchema.safeParse(tryParseJson(textOf(event_key)));
  return data && { ...data, cardId: textOf(task_id) };
}
