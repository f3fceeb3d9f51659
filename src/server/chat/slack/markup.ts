// Slack's markup: reading a person's, and keeping a model's words from becoming any.

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

/** What the person saw as they wrote it, without mentions of the bot. */
export function plainText(markup: string, bot: string): string {
  return markup
    .replace(new RegExp(`<@${bot}(\\|[^<>]*)?>[:,]? ?`, "g"), "")
    .replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_all, target: string, label?: string) => {
      if (target.startsWith("!")) return label ?? `@${target.slice(1)}`;
      if (/^[@#]/.test(target)) return label ? target.charAt(0) + label : target;
      // Slack makes a link of a bare host or address, and keeps what was typed as the label.
      const isTyped = label === target || label === target.replace(/^\w+:(\/\/)?/, "");
      return !label ? target : isTyped ? label : `${label} (${target})`;
    })
    .replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity as keyof typeof ENTITIES])
    .trim();
}

const ZERO_WIDTH_SPACE = "\u200b";

/** Each ends where the space goes. They are narrow, so that code such as `@Override` or `<!DOCTYPE` can be copied. */
const MENTIONS = [
  /(?:<|&lt;|\]\()(?=\\?(?:@|!(?!doctype|--|\[)))/gi,
  /@(?=[\\*_~`]{0,8}(?:channel|here|everyone|group)(?![a-z0-9]))/gi,
  /@(?=[UWS][A-Z0-9]{8})/g,
  // Markdown can spell any character as a reference.
  /&(?=#|commat;|excl;)/gi,
];

/** Looks the same, and notifies nobody. It grows by at most a half. */
export function withoutMentions(text: string): string {
  return MENTIONS.reduce((safe, pattern) => safe.replace(pattern, `$&${ZERO_WIDTH_SPACE}`), text);
}

/** For where Slack cannot be told not to unfurl, which would fetch an address that a model chose. */
export function withoutLinks(text: string): string {
  return text.replace(/:(?=\\?\/\\?\/)|\bwww(?=\.)/gi, `$&${ZERO_WIDTH_SPACE}`);
}

/** For a message's `text`, where these three are markup. */
export function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
